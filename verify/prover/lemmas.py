class Library:
    def __init__(self, *a):
        pass
