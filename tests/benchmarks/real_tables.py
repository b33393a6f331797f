"""`discover` on raw tables, beside a decision tree, RIPPER and gradient boosting.

FOLDER holds Parquet files whose outcome is a 0/1 column `Y`. Each method gets the same three stratified 70/30 splits.
It needs scikit-learn, pandas and wittgenstein.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from tables import print_head, print_row

import cnasql


def discover(train, y, test):
    model = cnasql.discover(train.assign(Y=y), "Y").best
    if model is None:
        return np.zeros(len(test)), 0
    return model.predict(test)["prediction"].to_numpy(), model.complexity


def one_hot(train, test):
    columns = pd.get_dummies(train, dtype=float)
    return columns, pd.get_dummies(test, dtype=float).reindex(columns=columns.columns, fill_value=0)


def tree(train, y, test):
    """Its literals are those on the ways to the leaves that predict the outcome."""
    train, test = one_hot(train, test)
    fitted = DecisionTreeClassifier(max_leaf_nodes=8, class_weight="balanced", random_state=0).fit(train, y)
    nodes = fitted.tree_
    is_positive_leaf = (nodes.children_left < 0) & (nodes.value[:, 0].argmax(axis=1) == 1)
    return fitted.predict(test), (nodes.compute_node_depths() - 1)[is_positive_leaf].sum()


def ripper(train, y, test):
    import wittgenstein

    def as_objects(frame):
        return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), object))

    fitted = wittgenstein.RIPPER(random_state=0)
    fitted.fit(as_objects(train), y, pos_class=1)
    return np.array(fitted.predict(as_objects(test))), fitted.ruleset_.count_conds()


def boosting(train, y, test):
    train, test = one_hot(train, test)
    fitted = HistGradientBoostingClassifier(class_weight="balanced", random_state=0)
    return fitted.fit(train.to_numpy(), y).predict(test.to_numpy()), np.nan


METHODS = {"discover": discover, "tree": tree, "RIPPER": ripper, "boosting": boosting}


def measure(method, table, splits):
    """The mean balanced accuracy, literals, and CPU seconds to fit and predict."""
    results = []
    for seed in range(splits):
        cases, y = table.drop(columns="Y"), table["Y"].to_numpy()
        train, test, y_train, y_test = train_test_split(cases, y, test_size=0.3, stratify=y, random_state=seed)
        started = time.process_time()
        predicted, literals = method(train.reset_index(drop=True), y_train, test.reset_index(drop=True))
        seconds = time.process_time() - started
        results.append((balanced_accuracy_score(y_test, predicted.astype(int)), literals, seconds))
    return np.mean(results, axis=0)


def cell(accuracy, literals, seconds):
    return ", ".join([f"{accuracy:.3f}", *([] if np.isnan(literals) else [f"{literals:.0f}"]), f"{seconds:.2f} s"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", default=",".join(METHODS))
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()
    names = arguments.methods.split(",")
    warnings.simplefilter("ignore")
    tables = {path.stem: pd.read_parquet(path) for path in sorted(arguments.folder.glob("*.parquet"))}
    for name in names:  # so that no table pays for the imports
        measure(METHODS[name], min(tables.values(), key=len), 1)

    print("Balanced accuracy on the held-out rows, literals, and the CPU time to fit and predict\n")
    print_head("table", *names)
    results = []
    for title, table in tables.items():
        results.append([measure(METHODS[name], table, arguments.splits) for name in names])
        print_row(title, *(cell(*result) for result in results[-1]))
    means, totals = np.mean(results, axis=0), np.sum(results, axis=0)
    print_row("mean, and total time", *(cell(*mean[:2], total[2]) for mean, total in zip(means, totals, strict=True)))


if __name__ == "__main__":
    main()
