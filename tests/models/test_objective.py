"""The objective against hand-worked values and against a plain double loop over pairs of domains."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf

from mmi_tf.kinds import kind_of
from mmi_tf.models import make_model, make_translator, objective, routing
from mmi_tf.models.adversarial import Batch
from mmi_tf.models.draws import Draws
from tests.support import MemoryRecords, image_domain, label_domain, random_examples, resolved, vector_domain

DOMAINS = (vector_domain("a", 3), vector_domain("b", 5), image_domain("c", (4, 4, 2)), vector_domain("d", 2))
PRESENT = np.float32([[1, 1, 1, 1], [1, 0, 1, 1], [0, 1, 0, 1], [1, 1, 1, 0], [1, 0, 1, 0]])
TRUST = np.float32([1, 1, 0.5, 1, 0.25])
ROWS = len(PRESENT)
PI = {"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.4}
SETTINGS = (
    "model.backbone=dense",
    "model.latent_noise=0",
    "train.input_noise={}",
    "loss={gamma: 0.3, beta: 0.7, condition: 2, data_cycle: 3, latent_cycle: 5, cross_cycle: 7, identity: 11,"
    " agreement: 13, real_pair_gradient: true, adversarial: least_squares, distance: l2,"
    " domains: {a: {condition: 2}, b: {through: 0.5}, c: {cycle: 3}}}",
)


def build(*overrides, domains=DOMAINS):
    keras.utils.set_random_seed(0)
    config = resolved(MemoryRecords(domains), [*SETTINGS, *overrides])
    return make_model(config, make_translator(config, domains))


def fresh_draws():
    return Draws(0, tf.constant(0, tf.int64), ROWS, tf.constant(0), 1)


def make_batch(model):
    singles, tuples = (
        [kind.scale(random_examples(kind.domain, ROWS, seed + i)) for i, kind in enumerate(model.kinds)]
        for seed in (0, 10)
    )
    return Batch(singles, tuples, tf.constant(PRESENT), tf.constant(TRUST))


def squared(a, b):
    return tf.reduce_mean(tf.reshape(tf.square(a - b), [ROWS, -1]), 1)


def double_loop(model, batch, pi):
    """Eq. 16 as the paper writes it, with means in place of sums."""
    m = len(model.kinds)
    x, paired = batch.singles, batch.tuples
    condition, through, cycle = [2, 1, 1, 1], [1, 0.5, 1, 1], [1, 1, 3, 1]
    z = fresh_draws().normal([6])

    def encode(i, sample):
        return model.translator.encoders[i](sample)

    def decode(i, latent):
        return model.kinds[i].activate(model.translator.decoders[i](latent))

    def judge(i, sample, latent, label):
        return tf.reduce_mean((model.critics[i](sample, latent) - label) ** 2)

    def mean(values):
        return tf.reduce_mean(tf.stack(list(values)))

    def ali(label):
        return mean(judge(i, decode(i, z), z, label) for i in range(m))

    def dmae(label):
        return mean(
            sum(pi[i][j] * judge(i, decode(i, encode(j, x[j])), encode(j, x[j]), label) for j in range(m))
            for i in range(m)
        )

    def real(label):
        return mean(judge(i, x[i], encode(i, x[i]), label) for i in range(m))

    def over_tuples(error):
        count = PRESENT.sum(1) * (PRESENT.sum(1) - 1)
        return mean(sum(error(i, j) * PRESENT[:, i] * PRESENT[:, j] for i, j in pairs) * TRUST / count)

    pairs = list(itertools.permutations(range(m), 2))
    return {
        "ali": ali(1) + real(0),
        "dmae": dmae(1) + real(0),
        "critic": real(1) + 0.7 * ali(0) + 0.3 * dmae(0),
        "condition": over_tuples(
            lambda i, j: condition[i] * squared(decode(i, encode(j, paired[j])), paired[i])
        ),
        "agreement": over_tuples(lambda i, j: squared(encode(i, paired[i]), encode(j, paired[j]))),
        "identity": mean(squared(decode(i, encode(i, x[i])), x[i]) for i in range(m)),
        "data_cycle": mean(
            cycle[i] * through[j] * squared(decode(i, encode(j, decode(j, encode(i, x[i])))), x[i])
            for i, j in pairs
        ),
        "latent_cycle": mean(through[i] * squared(encode(i, decode(i, z)), z) for i in range(m)),
        "cross_cycle": mean(
            cycle[j]
            * through[i]
            * squared(decode(j, encode(i, decode(i, z))), tf.stop_gradient(decode(j, z)))
            for i, j in pairs
        ),
    }


def values_and_gradients(model, compute_terms):
    with tf.GradientTape(persistent=True) as tape:
        terms = compute_terms()
    values = {}
    for name, term in terms.items():
        gradients = tape.gradient(
            term, [w.value for w in model.trainable_weights], unconnected_gradients="zero"
        )
        values[name] = np.concatenate([[term], *(np.ravel(gradient) for gradient in gradients)])
    return values


@pytest.mark.parametrize("pi", [None, PI])
def test_every_term_and_its_gradient_equal_the_double_loop(pi):
    model = build("train.pairs=all", f"loss.pi={pi or 'null'}")
    batch = make_batch(model)
    table = [list(PI.values())] * 4 if pi else (1 - np.eye(4)) / 3
    expected = values_and_gradients(model, lambda: double_loop(model, batch, table))

    def mean_over_shifts():
        each = [model.terms_for_shifts(batch, tf.fill([1, ROWS], s), fresh_draws()) for s in (1, 2, 3)]
        return {name: sum(terms[name] for terms in each) / 3 for name in each[0]}

    def mean_over_mixed_shifts():
        shifts = [(tf.range(ROWS)[None] + s) % 3 + 1 for s in range(3)]
        each = [model.terms_for_shifts(batch, s, fresh_draws()) for s in shifts]
        return {name: sum(terms[name] for terms in each) / 3 for name in each[0]}

    for compute in (lambda: model.terms(batch, fresh_draws()), mean_over_shifts, mean_over_mixed_shifts):
        found = values_and_gradients(model, compute)
        assert found.keys() == expected.keys()
        for name in expected:
            np.testing.assert_allclose(found[name], expected[name], rtol=1e-3, atol=2e-5, err_msg=name)


def test_the_total_weighs_the_terms_as_eq_16_does():
    model = build()
    model.prepare()
    raw = [random_examples(domain, ROWS) for domain in DOMAINS]
    terms, _ = model.gradients(Batch(raw, raw, tf.constant(PRESENT), tf.constant(TRUST)), tf.constant(0))
    weights = {
        "condition": 2,
        "data_cycle": 3,
        "latent_cycle": 5,
        "cross_cycle": 7,
        "identity": 11,
        "agreement": 13,
    }
    regularizer = sum(weight * terms[name] for name, weight in weights.items())
    assert float(terms["total"]) == pytest.approx(
        float(0.7 * terms["ali"] + 0.3 * terms["dmae"] + 0.7 * regularizer)
    )


def test_the_plain_ensemble_has_only_the_ali_term():
    model = build("loss.gamma=0", "loss.beta=0")
    assert model.terms(make_batch(model), fresh_draws()).keys() == {"ali", "critic"}


@pytest.mark.parametrize("method", ["mmi_ali", "cyclegan", "stargan"])
def test_only_present_partners_reach_the_condition_term(method):
    model = build(
        f"model.method={method}", "loss.identity=0", domains=[vector_domain(name) for name in "abcd"]
    )
    batch = make_batch(model)

    def condition(**changes):
        return float(model.terms(batch._replace(**changes), fresh_draws())["condition"])

    absent_changed = [x + 9 * (1 - PRESENT[:, [i]]) for i, x in enumerate(batch.tuples)]
    assert condition(singles=[x + 9 for x in batch.singles], tuples=absent_changed) == pytest.approx(
        condition()
    )
    assert condition(tuples=[x + 9 for x in batch.tuples]) != pytest.approx(condition())
    assert "condition" not in model.terms(Batch(batch.singles), fresh_draws())


@pytest.mark.parametrize("method", ["cyclegan", "stargan"])
def test_the_rivals_cycle_and_condition_terms_equal_the_double_loop(method):
    domains = [vector_domain(name, width) for name, width in zip("abcd", (3, 5, 2, 4), strict=True)]
    model = build(
        f"model.method={method}", "train.pairs=all", "loss.identity=0", "loss.domains={}", domains=domains
    )
    batch, go = make_batch(model), model.translator.translate
    pairs = list(itertools.permutations(range(4), 2))
    cycle = np.mean([squared(go(go(batch.singles[i], i, j), j, i), batch.singles[i]) for i, j in pairs])
    errors = sum(
        squared(go(batch.tuples[i], i, j), batch.tuples[j]) * PRESENT[:, i] * PRESENT[:, j] for i, j in pairs
    )
    terms = model.terms(batch, fresh_draws())
    assert float(terms["data_cycle"]) == pytest.approx(cycle, rel=1e-4)
    size = PRESENT.sum(1)
    assert float(terms["condition"]) == pytest.approx(np.mean(errors * TRUST / size / (size - 1)), rel=1e-4)


def test_verdict_losses_by_hand():
    scores = tf.constant([[0.0, np.log(3)]], tf.float32)  # probabilities 1/2 and 3/4
    assert objective.verdict_loss(scores, True, "vanilla").numpy()[0] == pytest.approx(
        (np.log(2) + np.log(4 / 3)) / 2
    )
    assert objective.verdict_loss(scores, False, "vanilla").numpy()[0] == pytest.approx(
        (np.log(2) + np.log(4)) / 2
    )
    assert objective.verdict_loss(tf.constant([[0.0, 3.0]]), True, "least_squares").numpy()[0] == 2.5
    assert objective.verdict_loss(tf.constant([[0.0, 3.0]]), False, "least_squares").numpy()[0] == 4.5


def test_distances_by_hand():
    vector = kind_of(vector_domain("v", 2))
    assert vector.distance(tf.constant([[1.0, -3.0]]), tf.zeros([1, 2]), "l1")[0] == 2
    assert vector.distance(tf.constant([[1.0, -3.0]]), tf.zeros([1, 2]), "l2")[0] == 5
    labels = kind_of(label_domain("l", (1, 2), (0, 7)))
    logits = tf.math.log([[[[1.0, 3.0], [1.0, 1.0]]]])
    target = labels.scale(np.uint8([[[[7], [0]]]]))
    assert labels.distance(logits, target, "l1").numpy()[0] == pytest.approx((np.log(4 / 3) + np.log(2)) / 2)


def test_sampled_shifts_are_uniform_and_change_with_the_step():
    shifts = [
        routing.draw_shifts("sampled", 4, Draws(0, tf.constant(step, tf.int64), 3000, tf.constant(0), 1))[0]
        for step in (0, 1)
    ]
    np.testing.assert_allclose(
        np.bincount(shifts[0], minlength=4) / 3000, [0, 1 / 3, 1 / 3, 1 / 3], atol=0.03
    )
    assert np.mean(shifts[0] == shifts[1]) < 0.4


def test_replicas_draw_their_own_rows_of_the_global_noise():
    step = tf.constant(3, tf.int64)
    whole = Draws(1, step, 4, tf.constant(0), 1).normal([2])
    halves = [Draws(1, step, 2, tf.constant(replica), 2).normal([2]) for replica in (0, 1)]
    np.testing.assert_array_equal(np.concatenate(halves), whole)
    assert not np.allclose(*halves)


def test_the_gradient_penalty_of_a_linear_critic():
    samples = tf.random.normal([3, 2])
    penalty = objective.gradient_penalty(lambda x: x @ tf.constant([[3.0], [4.0]]), samples)
    assert penalty.numpy() == pytest.approx((5 - 1) ** 2)


def test_without_the_game_and_the_cycles_only_the_pairs_count():
    unpaired = ("game", "data_cycle", "latent_cycle", "cross_cycle", "identity", "agreement")
    model = build(*(f"loss.{name}=0" for name in unpaired))
    batch = make_batch(model)
    terms = model.terms(batch, fresh_draws())
    assert terms.keys() == {"condition", "critic"}
    assert terms["condition"] == model.terms(batch._replace(singles=batch.tuples), fresh_draws())["condition"]


def test_a_domain_can_have_its_own_distance():
    model = build("loss.domains.b={distance: l1}")
    targets = make_batch(model).singles
    errors = model.distances([target + 3 for target in targets], targets)
    np.testing.assert_allclose(errors.numpy()[[0, 1, 3]].mean(1), [9, 3, 9], rtol=1e-5)


def test_a_domain_with_less_say_supplies_fewer_of_the_fakes():
    pi = objective.mixture_of_others(np.float32([1, 1, 0.25]))
    np.testing.assert_allclose(pi, [[0, 0.8, 0.2], [0.8, 0, 0.2], [0.5, 0.5, 0]])


def test_contrast_shows_each_critic_the_other_domains_inputs_in_its_own_units():
    domains = [vector_domain(name, mean=(shift, 0.0, 0.0)) for shift, name in enumerate("abc")]
    raw = [tf.constant(random_examples(domain, ROWS, seed)) for seed, domain in enumerate(domains)]
    plain, model = (
        build(f"loss.contrast={weight}", "train.pairs=all", "loss.domains={}", domains=domains)
        for weight in (0, 2)
    )
    for each in (plain, model):
        each.prepare()
    before, after = (each.gradients(Batch(raw), tf.constant(0))[0] for each in (plain, model))

    def judge(critic, source, label):
        x = raw[source] - [critic, 0, 0]
        return np.mean((model.critics[critic](x, model.translator.encoders[critic](x)) - label) ** 2)

    extra = np.mean([judge(i, i, 1) + judge(i, j, 0) for i, j in itertools.permutations(range(3), 2)])
    assert float(after["critic"] - before["critic"]) == pytest.approx(2 * extra, rel=1e-4)
    assert float(after["total"]) == pytest.approx(float(before["total"]))


def test_the_anchor_is_each_translations_distance_to_its_input():
    domains = [vector_domain(name, mean=(shift, 0.0, 0.0)) for shift, name in enumerate("abc")]
    raw = [tf.constant(random_examples(domain, ROWS, seed)) for seed, domain in enumerate(domains)]
    model = build("loss.anchor=2", "train.pairs=all", "loss.domains={}", domains=domains)
    model.prepare()

    def distance(i, j):
        scaled = model.kinds[i].scale(raw[i])
        return squared(model.kinds[j].unscale(model.translator.translate(scaled, i, j)), raw[i])

    expected = np.mean([distance(i, j) for i, j in itertools.permutations(range(3), 2)])
    assert float(model.gradients(Batch(raw), tf.constant(0))[0]["anchor"]) == pytest.approx(
        expected, rel=1e-4
    )


@pytest.mark.parametrize(("step", "factor"), [(0, 1), (50, 1), (75, 10), (100, 100)])
def test_beta_grows_over_the_second_half_and_the_game_does_not(step, factor):
    model = build("loss.beta_growth=100")
    model.total_steps.assign(100)
    model.step.assign(step)
    weights = model.current_weights()
    assert (float(weights["data_cycle"]), weights["dmae"]) == pytest.approx((0.7 * 3 * factor, 0.3))
