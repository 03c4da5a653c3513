from .corpus import read_corpus as read_corpus
