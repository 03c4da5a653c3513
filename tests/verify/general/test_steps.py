"""Users' proofs: how steps compose, how a wrong one is pointed at, and the field's usual traps."""

import inspect

import pytest

from riskbounds import InputError
from riskbounds.verify import (
    Distribution,
    Function,
    Integer,
    PositiveDefinite,
    Posterior,
    Real,
    Repeated,
    Size,
    Symmetric,
    Vector,
    claim,
    exp,
    eye,
    implies,
    log,
    sqrt,
    suppose,
    using,
    xlogy,
)
from riskbounds.verify.arguments import argued
from riskbounds.verify.cases import ClaimCase
from riskbounds.verify.lemmas import compression, hoeffding_inequality, hoeffding_moment, markov
from riskbounds.verify.proof.general.following import StalledError

ANY, UNIT, POSITIVE = Distribution(), Distribution(values=Real(0, 1)), Real(above=0)
OPEN, QUICK = Real(above=0, below=1), {"cases": 100}


def kl(q, p):
    return q * log(q / p) + (1 - q) * log((1 - q) / (1 - p))


def line_of(made, text):
    lines, first = inspect.getsourcelines(made.function)
    return first + next(i for i, line in enumerate(lines) if text in line)


@claim(q=OPEN, p=OPEN)
def refined_pinsker(q, p):
    return implies(q <= p, kl(q, p) >= (p - q) ** 2 / (2 * p))


@claim(q=OPEN, p=OPEN, c=Real(0))
def solved(q, p, c):
    return implies((p - q) ** 2 <= 2 * p * c, p <= q + sqrt(2 * q * c) + 2 * c)


def test_scalar_claims_compose():
    @claim(q=OPEN, p=OPEN, c=Real(0))
    def inverted(q, p, c):
        steps = [refined_pinsker(q, p), solved(q, p, c=c)]
        return implies([q <= p, kl(q, p) <= c], using(steps, p <= q + sqrt(2 * q * c) + 2 * c))

    verdict = inverted.check()
    assert verdict.status == "proved"
    assert verdict.outline().count("by the lemma that") == 2


def test_a_claim_with_a_size_is_cited_at_that_size():
    @claim(dim=Size(1, 2), x=Vector("dim"), y=Vector("dim"))
    def inner(dim, x, y):
        return x.dot(y) <= 1

    @claim(x=Vector(2), y=Vector(2))
    def distance(x, y):
        return using(inner(2, x, -y), (x - y).dot(x - y) <= 4)

    assert distance.check().status == "proved"


def test_a_step_is_taken_at_each_value_of_a_sized_law():
    @claim(law=Distribution(2, Real(0, 1)))
    def second_moment(law):
        return using(law.always(lambda x: x**2 <= x), law.mean(lambda x: x**2) <= law.mean())

    assert second_moment.check().status == "proved"


def test_suppositions_make_a_proof_by_cases():
    @claim(x=Real())
    def both(x):
        bound = exp(x) + exp(-x) >= 2 + x**2
        return using([suppose(x > 0, bound), suppose(x <= 0, bound)], bound)

    assert both.check().status == "proved"


def test_a_supposition_may_give_its_last_step_a_value():
    @claim(law=ANY)
    def tail(law):
        step = law.always(lambda x: suppose(x > 1, log(x) > 0))
        return using(step, law.probability(lambda x: x > 1) <= 1)

    assert tail.check().status == "proved"


def test_a_false_step_is_given_its_line_and_a_counterexample():
    @claim(law=UNIT, t=Real(-2, 2), **QUICK)
    def draft(law, t):
        def at_a_point(x):
            return [
                exp(t * x) >= 1 + t * x,
                exp(t * x) <= 1 + t * x + (t * x) ** 2 / 2,
            ]

        return using([t**2 >= 0, law.always(at_a_point)], law.mean(lambda x: exp(t * x)) <= 8)

    verdict = draft.check()
    assert (verdict.status, verdict.checked) == ("tested", False)
    assert verdict.reason.startswith(
        f"step 2.2 (line {line_of(draft, '** 2 / 2')}) is false at x = #"
    )


def test_a_false_step_is_found_behind_one_that_stalls():
    @claim(x=Real(0, 1), **QUICK)
    def draft(x):
        return using([hard(x), x**2 >= x], x >= 0)

    @claim(x=Real(0, 1), prove=False)
    def hard(x):
        return x + 1 <= 0

    assert draft.check().reason.startswith("step 2 (line")


def test_a_step_under_a_premise_is_attacked_under_it():
    @claim(x=Real(-3, 3), **QUICK)
    def draft(x):
        return using(suppose(x >= 1, [x**2 >= x, x**2 >= 2]), x <= 3)

    assert "step 1.2 (line" in draft.check().reason


def test_a_citation_whose_assumption_fails_is_told_so():
    @claim(law=Distribution(values=Real(-1, 1)), **QUICK)
    def draft(law):
        return using(markov(law, 1), law.probability(lambda x: x >= 1) <= 1)

    assert (
        "cites markov, whose assumption that law is a finite law on [0, ∞) is false"
        in draft.check().reason
    )


def test_a_claim_that_is_not_proved_cannot_be_cited():
    @claim(x=Real(0, 1))
    def false(x):
        return x >= 0.5

    @claim(x=Real(0, 1), **QUICK)
    def draft(x):
        return using(false(x), x >= 0)

    assert draft.check().reason.endswith("cites false, but it is not proved")


def test_a_claim_cannot_rest_on_itself():
    @claim(x=Real(0, 1), **QUICK)
    def circle(x):
        return using(circle(x), x >= 0)

    assert circle.check().status == "tested"


def test_a_step_is_no_conclusion():
    @claim(law=UNIT)
    def draft(law):
        return law.always(lambda x: [x >= 0, solved(x, x, 0)])

    assert "belongs in the list that `using` takes" in draft.check().reason
    with pytest.raises(InputError, match="takes law, a"):
        markov(1)


def stall_of(made):
    """Of the proof alone, which must not get through even where no counterexample is looked for."""
    with pytest.raises(StalledError) as caught:
        argued(ClaimCase(made.function, made.variables, {}, 0).trace)
    return caught.value.stall


LEARNING = {"data": UNIT, "n": Integer(1), "samples": Repeated("data", "n")}


def test_trap_a_prior_that_depends_on_the_sample():
    @claim(
        **LEARNING,
        base=ANY,
        loss=Function("base", "data", values=Real(0, 1)),
        prior=Posterior("base", given="samples"),
    )
    def draft(data, n, samples, base, loss, prior):
        def moment(S, w):
            return exp(data.mean(loss(w)) - S.mean(loss(w)))

        each = base.always(lambda w: hoeffding_moment(data.map(loss(w)), 0, 1, n, -1))
        return using(
            each, samples.mean(lambda S: prior(S).mean(lambda w: moment(S, w))) <= exp(1 / (8 * n))
        )

    assert draft.check().status == "refuted"
    assert stall_of(draft).path == ()


def test_trap_a_posterior_for_a_law():
    @claim(base=ANY, prior=Posterior("base"), f=Function("base"))
    def draft(base, prior, f):
        return using(compression(prior, prior, f), base.mean(f) <= base.largest(f))

    assert "a posterior cannot stand for a law" in stall_of(draft).part


def test_trap_a_rate_that_is_chosen_after_the_sample():
    @claim(**LEARNING, rate=Function("samples", values=Real(-4, 4)))
    def draft(data, n, samples, rate):
        each = samples.always(lambda S: hoeffding_moment(data, 0, 1, n, rate(S)))
        moment = samples.mean(
            lambda S: exp(rate(S) * (S.mean() - data.mean()) - rate(S) ** 2 / (8 * n))
        )
        return using(each, moment <= 1)

    assert draft.check().status == "refuted"
    assert stall_of(draft).path == ()


def test_trap_mass_where_the_prior_has_none():
    @claim(
        base=ANY, p=Posterior("base"), q=Posterior("base"), f=Function("base", values=Real(0, 5))
    )
    def draft(base, p, q, f):
        kl = base.mean(
            lambda w: xlogy(q.density(w), q.density(w)) - xlogy(q.density(w), p.density(w))
        )
        return q.mean(f) <= kl + log(p.mean(lambda w: exp(f(w))))

    assert draft.check().status == "inconclusive"
    assert stall_of(draft).part == "value"


def test_trap_one_draw_taken_for_two():
    @claim(law=ANY, f=Function("law"))
    def draft(law, f):
        return law.mean(lambda x: x * f(x)) == law.mean() * law.mean(f)

    assert draft.check().status == "refuted"
    assert stall_of(draft).path == ()


def test_trap_capture():
    @claim(law=ANY, f=Function("law"))
    def constant(law, f):
        return law.mean(lambda x: f(x) - law.mean(f)) == 0

    @claim(law=ANY)
    def draft(law):
        step = law.always(lambda x: constant(law, lambda y: x * y))
        return using(step, law.mean(lambda x: x * x) == law.mean() ** 2)

    assert draft.check().status == "refuted"
    assert stall_of(draft).path == ()


def test_trap_a_point_outside_its_law():
    @claim(law=UNIT, **QUICK)
    def draft(law):
        kept = []
        law.mean(lambda x: kept.append(x) or x)
        return kept[0] >= 0

    assert draft.check().status == "inconclusive"


def test_two_tails_add_up():
    @claim(law=UNIT, n=Integer(1), a=POSITIVE, **QUICK)
    def two_sided(law, n, a):
        steps = [hoeffding_inequality(each, -1, 1, n, a) for each in (law, law.map(lambda x: -x))]
        chance = law.repeated(n).probability(lambda S: abs(S.mean() - law.mean()) >= a)
        return using(steps, chance <= 2 * exp(-n * a**2 / 2))

    assert two_sided.check().status == "proved"


def test_a_step_at_two_points_is_averaged_over_the_first():
    @claim(data=ANY, p=ANY, f=Function("p", "data"), **QUICK)
    def mean_of_the_largest(data, p, f):
        def top(x):
            return p.largest(lambda w: f(w, x))

        step = data.always(lambda x: p.always(lambda w: f(w, x) <= top(x)))
        return using(step, p.largest(lambda w: data.mean(f(w))) <= data.mean(top))

    verdict = mean_of_the_largest.check()
    assert verdict.status == "proved"
    assert verdict.formula.startswith("max[E[f(w, x) for x in data] for w in p] ≤")


@claim(A=PositiveDefinite(), B=Symmetric(low=0))
def positive_trace(A, B):
    return (A * B).trace() >= 0


def test_a_lemma_about_two_matrices_is_cited_in_either_order():
    @claim(A=Symmetric(high=2), B=PositiveDefinite(), **QUICK)
    def bounded(A, B):
        return using(positive_trace(B, 2 * eye(A.rows) - A), (A * B).trace() <= 2 * B.trace())

    assert bounded.check().status == "proved"


def test_a_matrix_outside_a_lemma_s_domain_is_told_so():
    @claim(A=Symmetric(low=-1, high=1), B=PositiveDefinite(), **QUICK)
    def draft(A, B):
        return using(positive_trace(A, B), (A * A).trace() >= 0)

    assert "cites positive_trace, whose assumption that A ∈" in draft.check().reason
