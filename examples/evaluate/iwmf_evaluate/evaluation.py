from iwmf.evaluate._evaluation import *
