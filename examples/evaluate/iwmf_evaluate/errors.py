from iwmf.evaluate._errors import *
