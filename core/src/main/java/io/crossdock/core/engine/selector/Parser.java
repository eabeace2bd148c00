package io.crossdock.core.engine.selector;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Recursive descent over the JMS selector grammar. Chains of one operator are lists, so only nesting uses the stack. */
final class Parser {
    /** What is known of a value before there is a message. */
    private enum Type {
        BOOLEAN,
        NUMBER,
        STRING,
        ANY
    }

    private record Term(Type type, Expression value) {}

    private final Tokens tokens;
    private final int maxDepth;
    private final boolean strict;
    private int depth;

    /** Unless it is strict, it takes whatever any release has stored. */
    Parser(Tokens tokens, int maxDepth, boolean strict) {
        this.strict = strict;
        this.tokens = tokens;
        this.maxDepth = maxDepth;
    }

    Expression selector() {
        Expression condition = as(Type.BOOLEAN, or());
        tokens.take(Tokens.Kind.END, "AND, OR or the end");
        return fields -> Operators.truth(condition.evaluate(fields));
    }

    private Term or() {
        return logic("OR", true, this::and);
    }

    private Term and() {
        return logic("AND", false, this::not);
    }

    private Term logic(String keyword, boolean decisive, Supplier<Term> operand) {
        Term first = operand.get();
        List<Expression> all = new ArrayList<>();
        while (tokens.skip(keyword)) {
            all.add(as(Type.BOOLEAN, operand.get()));
        }
        if (all.isEmpty()) {
            return first;
        }
        all.add(0, as(Type.BOOLEAN, first));
        return new Term(Type.BOOLEAN, combine(all, decisive));
    }

    /** One decisive operand settles it; otherwise any unknown one makes it unknown. */
    private static Expression combine(List<Expression> operands, boolean decisive) {
        return fields -> {
            boolean unknown = false;
            for (Expression operand : operands) {
                Boolean value = Operators.truth(operand.evaluate(fields));
                if (value == null) {
                    unknown = true;
                } else if (value == decisive) {
                    return decisive;
                }
            }
            return unknown ? null : !decisive;
        };
    }

    private Term not() {
        return tokens.skip("NOT") ? new Term(Type.BOOLEAN, negate(as(Type.BOOLEAN, nested(this::not)))) : predicate();
    }

    private static Expression negate(Expression condition) {
        return fields -> {
            Boolean value = Operators.truth(condition.evaluate(fields));
            return value == null ? null : !value;
        };
    }

    private Term predicate() {
        boolean literalTruth = tokens.isAt("TRUE") || tokens.isAt("FALSE");
        Term left = sum();
        String operator = tokens.skipAny("=", "<>", "<", "<=", ">", ">=");
        if (operator != null) {
            Term right = sum();
            // JMS forbids these words as identifiers, which is what they would be here.
            if (strict && literalTruth) {
                as(Type.BOOLEAN, right);
            }
            return new Term(Type.BOOLEAN, comparison(operator, left, right));
        }
        if (tokens.skip("IS")) {
            boolean wanted = !tokens.skip("NOT");
            tokens.expect("NULL");
            return new Term(Type.BOOLEAN, fields -> (left.value().evaluate(fields) == null) == wanted);
        }
        boolean negated = tokens.skip("NOT");
        if (tokens.skip("BETWEEN")) {
            Expression low = comparison(negated ? "<" : ">=", left, sum());
            tokens.expect("AND");
            Expression high = comparison(negated ? ">" : "<=", left, sum());
            return new Term(Type.BOOLEAN, combine(List.of(low, high), negated));
        }
        if (tokens.skip("IN")) {
            return stringTest(left, negated, stringSet()::contains);
        }
        if (tokens.skip("LIKE")) {
            return stringTest(left, negated, like()::matches);
        }
        if (negated) {
            throw tokens.mistake("expected BETWEEN, IN or LIKE");
        }
        return left;
    }

    private Expression comparison(String operator, Term left, Term right) {
        if (!operator.equals("=") && !operator.equals("<>")) {
            as(Type.NUMBER, left);
            as(Type.NUMBER, right);
        }
        return fields -> Operators.compare(
                operator, left.value().evaluate(fields), right.value().evaluate(fields));
    }

    private Term stringTest(Term subject, boolean negated, Predicate<String> test) {
        Expression value = as(Type.STRING, subject);
        return new Term(Type.BOOLEAN, fields -> {
            Object given = value.evaluate(fields);
            if (given == null) {
                return null;
            }
            String text = Operators.string(given);
            return text != null && test.test(text) != negated;
        });
    }

    private Set<String> stringSet() {
        Set<String> values = new HashSet<>();
        tokens.expect("(");
        do {
            values.add(tokens.take(Tokens.Kind.STRING, "a string in single quotes"));
        } while (tokens.skip(","));
        tokens.expect(")");
        return values;
    }

    private Like like() {
        String pattern = tokens.take(Tokens.Kind.STRING, "a pattern in single quotes");
        if (!tokens.skip("ESCAPE")) {
            return new Like(pattern, -1);
        }
        String escape = tokens.take(Tokens.Kind.STRING, "a character in single quotes");
        if (escape.codePointCount(0, escape.length()) != 1) {
            throw tokens.mistake("ESCAPE takes one character");
        }
        return new Like(pattern, escape.codePointAt(0));
    }

    private Term sum() {
        return arithmetic(() -> arithmetic(this::signed, "*", "/", "%"), "+", "-");
    }

    private Term arithmetic(Supplier<Term> operand, String... symbols) {
        Term first = operand.get();
        StringBuilder operators = new StringBuilder();
        List<Expression> rest = new ArrayList<>();
        for (String symbol = tokens.skipAny(symbols); symbol != null; symbol = tokens.skipAny(symbols)) {
            operators.append(symbol);
            rest.add(as(Type.NUMBER, operand.get()));
        }
        if (rest.isEmpty()) {
            return first;
        }
        Expression start = as(Type.NUMBER, first);
        return new Term(Type.NUMBER, fields -> {
            Object result = start.evaluate(fields);
            for (int i = 0; i < rest.size(); i++) {
                result = Operators.calculate(
                        operators.charAt(i), result, rest.get(i).evaluate(fields));
            }
            return result;
        });
    }

    private Term signed() {
        String sign = tokens.skipAny("+", "-");
        if (sign == null) {
            return primary();
        }
        if (tokens.kind() == Tokens.Kind.NUMBER) {
            return number(sign);
        }
        Expression operand = as(Type.NUMBER, nested(this::signed));
        return new Term(Type.NUMBER, fields -> Operators.calculate(sign.charAt(0), 0L, operand.evaluate(fields)));
    }

    private Term primary() {
        if (tokens.skip("(")) {
            Term inner = nested(this::or);
            tokens.expect(")");
            return inner;
        }
        String truth = tokens.skipAny("TRUE", "FALSE");
        if (truth != null) {
            return constant(Type.BOOLEAN, Boolean.valueOf(truth));
        }
        if (tokens.kind() == Tokens.Kind.NUMBER) {
            return number("");
        }
        if (tokens.kind() == Tokens.Kind.STRING) {
            return constant(Type.STRING, tokens.take(Tokens.Kind.STRING, "a string"));
        }
        String name = tokens.take(Tokens.Kind.IDENTIFIER, "a name or a value");
        return new Term(Type.ANY, name.startsWith("$.") ? new JsonPath(name) : fields -> fields.get(name));
    }

    private Term number(String sign) {
        String text = tokens.take(Tokens.Kind.NUMBER, "a number");
        try {
            if (text.matches("0[xX].*|\\d+[lL]?")) {
                return constant(Type.NUMBER, Long.decode(sign + text.replaceFirst("[lL]$", "")));
            }
            if (text.endsWith("f") || text.endsWith("F")) {
                return constant(Type.NUMBER, Float.valueOf(sign + text));
            }
            return constant(Type.NUMBER, Double.valueOf(sign + text));
        } catch (NumberFormatException e) {
            throw tokens.mistake(Text.quote(text) + " is not a number that fits");
        }
    }

    private static Term constant(Type type, Object value) {
        return new Term(type, fields -> value);
    }

    private Term nested(Supplier<Term> inner) {
        if (++depth > maxDepth) {
            throw Refusal.tooLarge("the selector nests deeper than limits.selectorDepth, " + maxDepth);
        }
        Term term = inner.get();
        depth--;
        return term;
    }

    private Expression as(Type wanted, Term term) {
        if (term.type() != wanted && term.type() != Type.ANY) {
            throw tokens.mistake("what comes before must be a " + wanted.name().toLowerCase(Locale.ROOT));
        }
        return term.value();
    }
}
