from iwmf.evaluate._defences import *
from iwmf.evaluate._filters import *
from iwmf.torch._twins import TWINS as TWINS
