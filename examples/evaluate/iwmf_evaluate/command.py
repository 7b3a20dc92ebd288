from iwmf.evaluate._command import *
