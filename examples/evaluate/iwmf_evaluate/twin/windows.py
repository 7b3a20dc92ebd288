from iwmf.torch._windows import *
