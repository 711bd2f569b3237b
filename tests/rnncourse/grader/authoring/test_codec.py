"""Values as JSON."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from rnncourse.checker.compare import same
from rnncourse.grader.authoring import codec


@given(arrays(st.sampled_from([np.float64, np.float32, np.int32, bool]), array_shapes(min_dims=0)))
def test_values_survive_the_wire(array):
    value = ({"a": array, "b": [1, "é"]}, np.float32(0.5), None)
    assert same(codec.decode(json.loads(json.dumps(codec.encode(value)))), value, 0)
