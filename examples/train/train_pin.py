#!/usr/bin/env python3
from _forward import run

if __name__ == "__main__":
    run("pin")
