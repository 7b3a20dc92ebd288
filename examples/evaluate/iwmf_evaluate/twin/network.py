from iwmf.torch._diffusers import *
from iwmf.torch._network import *
