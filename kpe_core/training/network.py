"""The tagger's network in torch: features, two bidirectional GRU layers, and a score for each tag."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from kpe_core.model.crf import Tag
from kpe_core.model.features import PHRASE_FEATURES, SLOTS, TOKEN_FEATURES, Features, class_sizes

CLASS_SIZE = 6
PHRASE_HIDDEN, PHRASE_SIZE = 48, 12
DROPOUT = 0.1


class BiGru(nn.Module):
    """The backward half reads each article reversed within its own length, so padding never reaches a token.

    Packed sequences would do the same, but on a CPU their backward pass is quadratic.
    """

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.onward = nn.GRU(inputs, hidden)
        self.backward = nn.GRU(inputs, hidden)

    def forward(self, padded: Tensor, lengths: Tensor) -> Tensor:
        """(steps, articles, inputs) to (steps, articles, 2 * hidden)."""
        mirror = ((lengths - 1 - torch.arange(len(padded))[:, None]) % len(padded))[:, :, None]
        backward = self.backward(padded.take_along_dim(mirror, 0))[0].take_along_dim(mirror, 0)
        return torch.cat([self.onward(padded)[0], backward], 2)


class FeatureLayer(nn.Module):
    """Each token's word and features as one vector."""

    def __init__(self, word_size: int, size: int) -> None:
        super().__init__()
        sizes = torch.tensor(class_sizes())
        self.offsets = sizes.cumsum(0) - sizes
        self.classes = nn.Embedding(int(sizes.sum()), CLASS_SIZE)
        nn.init.zeros_(self.classes.weight)  # a class that the corpus lacks then says nothing
        self.phrase_hidden = nn.Linear(PHRASE_FEATURES, PHRASE_HIDDEN)
        self.phrase_out = nn.Linear(PHRASE_HIDDEN, PHRASE_SIZE)
        self.mix = nn.Linear(word_size + len(sizes) * CLASS_SIZE + TOKEN_FEATURES + SLOTS * PHRASE_SIZE, size)

    def forward(self, words: Tensor, features: Features) -> Tensor:
        classes, numbers, slots, phrases = map(torch.from_numpy, features[1:])
        phrases = self.phrase_out(self.phrase_hidden(phrases).relu())
        slotted = nn.functional.embedding(slots, phrases)
        parts = [words, self.classes(classes + self.offsets).flatten(1), numbers, slotted.flatten(1)]
        mixed: Tensor = self.mix(torch.cat(parts, 1)).relu()
        return mixed


class Network(nn.Module):
    def __init__(self, vocabulary: int, words_only: bool) -> None:
        super().__init__()
        # With features, the sizes are set by the time that the service can spend on an article.
        word_size, size, hidden = (64, 64, 64) if words_only else (8, 32, 16)
        self.word_dropout = 0.1 if words_only else 0.5  # most of tomorrow's names will be unknown words
        self.words = nn.Embedding(vocabulary + 1, word_size)
        nn.init.normal_(self.words.weight, std=0.1)
        self.features = None if words_only else FeatureLayer(word_size, size)
        self.lower = BiGru(size, hidden)
        self.upper = BiGru(2 * hidden, hidden)
        self.out = nn.Linear(size + 2 * hidden, len(Tag))
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, features: Features, lengths: Tensor) -> Tensor:
        """Log probabilities (tokens, Tag) for articles that lie end to end."""
        rows = torch.from_numpy(features.words)
        if self.training:
            rows = rows * (torch.rand(len(rows)) >= self.word_dropout)
        tokens = self.words(rows)
        if self.features:
            tokens = self.features(tokens, features)
        padded = pad_sequence(list(self.dropout(tokens).split(lengths.tolist())))
        states = self.upper(self.lower(padded, lengths), lengths)
        states = states.transpose(0, 1)[torch.arange(len(padded)) < lengths[:, None]]
        emissions: Tensor = self.out(torch.cat([tokens, states], 1)).log_softmax(1)
        return emissions
