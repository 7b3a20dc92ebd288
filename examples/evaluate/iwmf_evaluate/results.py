from iwmf.evaluate._results import *
