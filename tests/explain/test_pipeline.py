import pickle

import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from pytest_onnx_light import collect_intermediate_steps, get_runtime, get_test_case

X, Y = load_iris(return_X_y=True)


@pytest.mark.parametrize(
    ("last", "y"),
    [
        (KMeans(3, random_state=0), None),
        (LogisticRegression(), Y.astype(str)),
        (SVC(), Y // 2),
        (LinearRegression(), Y),
    ],
)
def test_each_step_is_compared_and_can_be_registered(registry, last, y):
    inner = make_pipeline(StandardScaler(), PCA(3))
    pipeline = Pipeline([("prepare", inner), ("nothing", "passthrough"), ("last", last)]).fit(X, y)
    before = pickle.dumps(pipeline)
    steps = collect_intermediate_steps(pipeline, X)
    assert pickle.dumps(pipeline) == before
    assert [step.name for step in steps] == ["prepare.standardscaler", "prepare.pca", "last"]
    assert steps[-1].estimator is last
    for step in steps:
        assert 0 < step.difference < 1e-4
        get_test_case(step.register().name).assert_allclose(get_runtime("c"))


def test_a_missing_output_is_not_taken_for_agreement():
    def rt(model, x):
        return get_runtime("c")(model, x)[:1]

    with pytest.raises(ValueError, match="gives 1 outputs, not 2"):
        collect_intermediate_steps(KMeans(3, random_state=0).fit(X), X, rt)


def test_the_step_at_fault_stands_out():
    def rt(model, x):
        off = any(node.op_type == "MatMul" for node in model.graph.node)
        return [y + off for y in get_runtime("c")(model, x)]

    steps = collect_intermediate_steps(make_pipeline(StandardScaler(), PCA(2)).fit(X), X, rt)
    assert [round(step.difference, 3) for step in steps] == [0, 1]
