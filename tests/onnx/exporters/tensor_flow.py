"""Keras models, through tf2onnx."""

from typing import Any

import keras
import numpy as np
from generate.cases import Case, within, write
from keras import layers

from .common import TableSuite, follow_recipe, image_scores, model_path, numbers, picture


def by_recipe(name: str, model: Any) -> None:
    random = np.random.default_rng(0)
    model.set_weights([w + random.uniform(0, 0.1, np.shape(w)) for w in model.get_weights()])
    follow_recipe("Keras", name, model=model)


def export() -> None:
    keras.utils.set_random_seed(0)
    rows = numbers()[0]
    stack = [layers.Normalization(mean=rows.mean(0), variance=rows.var(0))]
    stack += [layers.Dense(12, "relu"), layers.BatchNormalization(), layers.Dropout(0.2)]
    stack += [layers.Dense(8, "softplus"), layers.LayerNormalization(), layers.Dense(6, "swish")]
    stack += [layers.Dense(6, "elu"), layers.Dense(1, "sigmoid")]
    by_recipe("keras-mlp", keras.Sequential([keras.Input((5,)), *stack]))
    TableSuite("keras-mlp", rows, "numbers").scores("logit").write()

    for name, channels in {"keras-cnn": 3, "keras-grey": 1}.items():
        image = keras.Input((14, 16, channels))
        maps = layers.Conv2D(6, 3, 2, "same", activation="relu")(layers.Rescaling(2, -1)(image))
        maps = layers.BatchNormalization()(maps)
        maps = maps + layers.SeparableConv2D(6, 3, padding="same", depth_multiplier=2)(maps)
        pools = [layers.MaxPool2D(padding="same"), layers.AveragePooling2D(2, padding="same")]
        maps = layers.Concatenate()([pool(maps) for pool in pools])
        maps = layers.Conv2D(4, 3, activation="tanh")(layers.ZeroPadding2D(((1, 0), (0, 1)))(maps))
        ends = [layers.Flatten(), layers.GlobalAveragePooling2D(), layers.GlobalMaxPooling2D()]
        summary = layers.Concatenate()([end(maps) for end in ends])
        by_recipe(name, keras.Model(image, layers.Dense(3, "softmax")(summary)))
        files, pixels = picture(14, 16, grey=channels == 1)
        cases = image_scores(name, files, pixels, "probability")
        cases.append(
            Case(
                {"command": "explain", "method": "deeplift"},
                "completeness",
                [within("residual", 0)],
                files,
            )
        )
        shape = [within("map.height", 3), within("map.width", 3)]
        cases.append(
            Case(
                {"command": "explain", "method": "grad-cam"}, "the last layer's size", shape, files
            )
        )
        write(f"onnx-{name}", str(model_path(name)), cases)
