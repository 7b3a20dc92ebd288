from iwmf.evaluate._blind_attacks import *
