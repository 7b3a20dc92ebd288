from iwmf.evaluate._tasks import *
