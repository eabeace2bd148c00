package io.crossdock.amqp.v091.admin;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Grant;
import io.crossdock.api.Text;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns one user's permissions in one virtual host of RabbitMQ into a role. Where a role cannot grant the same it grants less, with a note.
 *
 * <p>In RabbitMQ, {@code write} on an exchange publishes to it, and on {@code amq.default} to every queue; on a queue it only allows
 * binding. {@code read} on a queue consumes it, and on an exchange allows binding from it.
 */
final class RabbitPermissions {
    /** Literal text, in which a dot is escaped, and ".*". */
    private static final Pattern SIMPLE = Pattern.compile("(\\^?)((?:[\\w :/@-]|\\\\[.\\-]|\\.\\*)*+)(\\$?)");

    private static final Pattern GROUP = Pattern.compile("(\\^?)\\(([^()]*)\\)(\\$?)");
    private static final List<String> ALL = List.of("*");
    private static final List<String> STORES = List.of("queue", "log");
    private static final List<String> KINDS = List.of("queue", "log", "exchange");

    private final Function<String, Set<String>> imported;
    private final Handler<String> notes;

    /** @param imported the names that the import defines, by kind */
    RabbitPermissions(Function<String, Set<String>> imported, Handler<String> notes) {
        this.imported = imported;
        this.notes = notes;
    }

    /** The fields of the role. */
    Map<String, List<String>> role(Document rule) {
        List<String> configure = read(rule, "configure");
        List<String> write = read(rule, "write");
        List<String> read = read(rule, "read");
        Map<String, Map<String, List<String>>> rights =
                new TreeMap<>(Map.of("manage", new TreeMap<>(), "send", new TreeMap<>(), "receive", new TreeMap<>()));

        Map<String, List<String>> send = requireNonNull(rights.get("send"));
        Map<String, List<String>> receive = requireNonNull(rights.get("receive"));

        KINDS.forEach(kind -> requireNonNull(rights.get("manage")).put(kind, configure));
        send.put("exchange", write);
        if (covers(write, ExchangeSpec.BY_NAME)) {
            STORES.forEach(kind -> send.put(kind, ALL));
        } else if (STORES.stream()
                .flatMap(kind -> imported.apply(kind).stream())
                .anyMatch(name -> covers(write, name))) {
            notes.handle("write on a queue's name lets nobody publish to it; in RabbitMQ too, that takes write on "
                    + ExchangeSpec.BY_NAME);
        }
        if (covers(write, VirtualHost.TOPIC_EXCHANGE)) {
            send.put("topic", ALL);
        }
        STORES.forEach(kind -> receive.put(kind, read));
        // Here, whoever may read an exchange can bind it to all that they manage.
        if (!write.isEmpty() && configure.stream().allMatch(pattern -> covers(write, pattern))) {
            receive.put("exchange", read);
            if (covers(read, VirtualHost.TOPIC_EXCHANGE)) {
                receive.put("topic", ALL);
            }
        } else if (!write.isEmpty() && !read.isEmpty()) {
            notes.handle(
                    "it may configure more than it may write, which a role cannot tell apart, so it may not bind or subscribe");
        }
        Map<String, List<String>> role = new TreeMap<>();
        rights.forEach((right, kinds) -> kinds.forEach((kind, patterns) -> patterns.stream()
                .distinct()
                .forEach(pattern -> role.computeIfAbsent(right, unused -> new ArrayList<>())
                        .add(kind + "://" + (kind.equals("topic") ? "#" : pattern)))));
        return role;
    }

    /** A star in the name is matched only by a star, so this also tells whether the patterns include another. */
    private static boolean covers(List<String> patterns, String name) {
        return patterns.stream()
                .anyMatch(pattern ->
                        Grant.parse("queue://" + pattern).matches(Grant.Kind.QUEUE, name, new Grant.Holder("", "")));
    }

    /** The patterns that match what a regular expression finds. */
    private List<String> read(Document rule, String field) {
        String regex = rule.text(field, "");
        Matcher group = GROUP.matcher(regex);
        List<String> patterns = new ArrayList<>();
        for (String choice : (group.matches() ? group.group(2) : regex).split("\\|", -1)) {
            Matcher simple = SIMPLE.matcher(group.matches() ? group.group(1) + choice + group.group(3) : choice);
            if (!simple.matches()) {
                notes.handle(
                        field + " " + Text.quote(regex) + " is no pattern of names and stars, so it was not granted");
                return List.of();
            }
            if (!simple.group(2).isEmpty()) {
                patterns.add(((simple.group(1).isEmpty() ? "*" : "")
                                + simple.group(2).replace(".*", "*").replace("\\", "")
                                + (simple.group(3).isEmpty() ? "*" : ""))
                        .replaceAll("\\*+", "*"));
            }
        }
        return patterns;
    }
}
