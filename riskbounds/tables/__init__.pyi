from .corpus import read_corpus as read_corpus
from .dataset import read_dataset as read_dataset
