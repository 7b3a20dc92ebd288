from iwmf.evaluate._report import *
