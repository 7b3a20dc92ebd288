from iwmf.torch._randomness import *
