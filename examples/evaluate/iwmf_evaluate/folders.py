from iwmf.evaluate._folders import *
