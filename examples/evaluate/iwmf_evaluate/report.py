from iwmf.evaluate._plots import *
from iwmf.evaluate._report import *
from iwmf.evaluate._tables import cell as cell
