from iwmf.evaluate._figures import *
