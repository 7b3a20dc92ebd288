from iwmf.evaluate._attack import *
