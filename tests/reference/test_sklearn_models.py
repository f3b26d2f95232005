"""Models as skl2onnx writes them, which lean on conventions that ai.onnx.ml's text leaves out."""

import numpy as np
import pytest

from pytest_onnx_light import ReferenceEvaluator

onnxruntime = pytest.importorskip("onnxruntime")
skl2onnx = pytest.importorskip("skl2onnx")

from skl2onnx.common.data_types import (  # noqa: E402
    DictionaryType,
    FloatTensorType,
    StringTensorType,
)
from sklearn import (  # noqa: E402
    cluster,
    decomposition,
    ensemble,
    feature_extraction,
    impute,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")

RANDOM = np.random.default_rng(0)
TRAIN, TEST = RANDOM.standard_normal((2, 90, 5)).astype(np.float32)
SIGNAL = TRAIN[:, 0] - TRAIN[:, 1] * TRAIN[:, 2] + 0.3 * RANDOM.standard_normal(90)
TARGETS = {
    "binary": np.where(SIGNAL > 0, 7, 3),
    "multiclass": np.digitize(SIGNAL, [-1, 0, 1]),
    "strings": np.array(["low", "middle", "high"])[np.digitize(SIGNAL, [-0.5, 0.5])],
    "one target": SIGNAL,
    "two targets": np.stack([SIGNAL, TRAIN[:, 3]], axis=1),
}

CLASSIFIERS = [
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    tree.DecisionTreeClassifier(max_depth=4),
    ensemble.RandomForestClassifier(7, max_depth=4),
    ensemble.GradientBoostingClassifier(n_estimators=6),
    svm.LinearSVC(),
    svm.SVC(),
    svm.SVC(probability=True),
    svm.SVC(kernel="linear", probability=True),
    svm.SVC(kernel="poly", coef0=0.5),
    svm.NuSVC(nu=0.3, kernel="sigmoid"),
    neighbors.KNeighborsClassifier(3),
    neural_network.MLPClassifier((8,), max_iter=20),
    naive_bayes.GaussianNB(),
]
MULTI_TARGET_REGRESSORS = [
    linear_model.LinearRegression(),
    ensemble.RandomForestRegressor(7, max_depth=4),
    neighbors.KNeighborsRegressor(3),
]
REGRESSORS = [
    *MULTI_TARGET_REGRESSORS,
    ensemble.GradientBoostingRegressor(n_estimators=6),
    svm.SVR(),
    svm.LinearSVR(),
    neural_network.MLPRegressor(hidden_layer_sizes=(8,), max_iter=20),
]
UNSUPERVISED = [
    make_pipeline(preprocessing.StandardScaler(), cluster.KMeans(3, random_state=0)),
    decomposition.PCA(3),
    svm.OneClassSVM(),
    ensemble.IsolationForest(n_estimators=3),
    preprocessing.Normalizer("l1"),
    preprocessing.Binarizer(threshold=0.2),
    preprocessing.KBinsDiscretizer(3, encode="onehot-dense"),
]
TEXTS = ["The cat sat on the mat", "Dogs chase the cat!", "A mat, a hat; a cat", "dogs and DOGS"]


def name(estimator):
    return "".join(repr(estimator).split())


def convert(estimator, x, y=None, **options):
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    if "initial_types" not in options:
        options["X"] = x[:1]
    return skl2onnx.to_onnx(estimator.fit(x, y), target_opset={"": 18, "ai.onnx.ml": 3}, **options)


def assert_agrees(model, x):
    feeds = {model.graph.input[0].name: x}
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)
    for ours, theirs in zip(ReferenceEvaluator(model).run(None, feeds), expected, strict=True):
        if isinstance(theirs, list):
            assert [row.keys() for row in ours] == [row.keys() for row in theirs]
            keys = list(theirs[0])
            ours, theirs = (np.array([[r[k] for k in keys] for r in z]) for z in (ours, theirs))
        if theirs.dtype.kind == "f":
            # onnxruntime sums up to 90 terms of order 1 in float32, each rounded by 6e-8.
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-5, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("target", ["binary", "multiclass", "strings"])
@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=name)
def test_classifier(estimator, target):
    assert_agrees(convert(estimator, TRAIN, TARGETS[target]), TEST)


def test_zipmap_gives_scikit_learns_probabilities():
    estimator = linear_model.LogisticRegression()
    model = convert(estimator, TRAIN, TARGETS["strings"])
    labels, maps = ReferenceEvaluator(model).run(None, {"X": TEST})
    assert labels.tolist() == estimator.predict(TEST).tolist()
    probabilities = [[row[label] for label in estimator.classes_] for row in maps]
    np.testing.assert_allclose(probabilities, estimator.predict_proba(TEST), atol=1e-6)


@pytest.mark.parametrize("estimator", REGRESSORS, ids=name)
def test_regressor(estimator):
    assert_agrees(convert(estimator, TRAIN, TARGETS["one target"]), TEST)


@pytest.mark.parametrize("estimator", MULTI_TARGET_REGRESSORS, ids=name)
def test_regressor_of_two_targets(estimator):
    assert_agrees(convert(estimator, TRAIN, TARGETS["two targets"]), TEST)


@pytest.mark.parametrize("estimator", UNSUPERVISED, ids=name)
def test_unsupervised(estimator):
    assert_agrees(convert(estimator, TRAIN), TEST)


def test_missing_values():
    pipeline = make_pipeline(impute.SimpleImputer(), linear_model.Ridge())
    assert_agrees(convert(pipeline, TRAIN, SIGNAL), np.where(TEST > 1, np.nan, TEST))


def test_categories():
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    model = convert(encoder, np.array([["a", "x"], ["b", "y"], ["c", "x"]]))
    assert_agrees(model, np.array([["c", "y"], ["unseen", "x"]], object))


def test_dictionaries():
    pipeline = make_pipeline(
        feature_extraction.DictVectorizer(sparse=False), linear_model.LinearRegression()
    )
    rows = [{"a": 1.0, "b": 2.0}, {"b": 1.0, "c": 4.0}, {"a": 3.0}]
    types = [("X", DictionaryType(StringTensorType([1]), FloatTensorType([1])))]
    assert_agrees(convert(pipeline, rows, [1, 2, 4], initial_types=types), {"c": 2.0, "a": 0.5})


@pytest.mark.parametrize(
    "options", [{}, {"ngram_range": (1, 2), "stop_words": ["the"]}, {"analyzer": "char"}], ids=str
)
def test_text_pipeline(options):
    pytest.importorskip("re2")
    vectorizer = feature_extraction.text.TfidfVectorizer(**options)
    pipeline = make_pipeline(vectorizer, linear_model.LogisticRegression())
    model = convert(
        pipeline,
        TEXTS,
        [0, 1, 0, 1],
        initial_types=[("X", StringTensorType([None, 1]))],
        # onnxruntime's default, en_US.UTF-8, is not installed everywhere.
        options={id(vectorizer): {"locale": "C"}},
    )
    assert_agrees(model, np.array([*TEXTS, "nothing known", ""], object)[:, None])
