from iwmf.evaluate._knowing_attacks import *
