from iwmf.evaluate._certificates import *
