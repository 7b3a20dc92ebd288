from iwmf.evaluate._folders import *
from iwmf.evaluate._labels import read_labels as read_labels
