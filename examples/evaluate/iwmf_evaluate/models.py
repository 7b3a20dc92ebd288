from iwmf.evaluate._models import *
