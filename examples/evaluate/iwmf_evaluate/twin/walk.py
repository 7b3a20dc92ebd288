from iwmf.torch._walk import *
