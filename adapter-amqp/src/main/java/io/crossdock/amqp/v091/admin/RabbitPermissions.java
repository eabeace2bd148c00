package io.crossdock.amqp.v091.admin;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Grant;
import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Turns one user's permissions in RabbitMQ into a role. Where a role cannot grant the same it grants less, with a note.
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

    private final Set<String> otherHosts;
    private final Function<String, Set<String>> imported;
    private final Handler<String> notes;

    /** By virtual host, then by right, then by kind: patterns without the host's prefix. */
    private final Map<String, Map<String, Map<String, List<String>>>> granted = new TreeMap<>();

    /**
     * @param otherHosts the virtual hosts beside {@code /}
     * @param imported the names that the import defines, by kind
     */
    RabbitPermissions(Set<String> otherHosts, Function<String, Set<String>> imported, Handler<String> notes) {
        this.otherHosts = otherHosts;
        this.imported = imported;
        this.notes = notes;
    }

    void add(VirtualHost host, Document rule) {
        List<String> configure = read(rule, "configure");
        List<String> write = read(rule, "write");
        List<String> read = read(rule, "read");
        Map<String, Map<String, List<String>>> rights =
                new TreeMap<>(Map.of("manage", new TreeMap<>(), "send", new TreeMap<>(), "receive", new TreeMap<>()));
        granted.put(host.name(), rights);
        Map<String, List<String>> send = requireNonNull(rights.get("send"));
        Map<String, List<String>> receive = requireNonNull(rights.get("receive"));

        KINDS.forEach(kind -> requireNonNull(rights.get("manage")).put(kind, configure));
        send.put("exchange", write);
        if (covers(write, ExchangeSpec.BY_NAME)) {
            STORES.forEach(kind -> send.put(kind, ALL));
        } else if (STORES.stream()
                .flatMap(kind -> imported.apply(kind).stream())
                .anyMatch(name -> name.startsWith(host.prefix()) && covers(write, host.inside(name)))) {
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
    }

    /** The fields of the role; empty if it grants nothing. */
    Map<String, List<String>> role() {
        Map<String, List<String>> role = new TreeMap<>();
        granted.forEach((host, rights) -> rights.forEach((right, kinds) -> {
            Set<String> narrowed = new TreeSet<>();
            kinds.forEach((kind, patterns) -> patterns.stream()
                    .flatMap(pattern -> {
                        if (host.isEmpty() && reachesOthers(right, kind, pattern)) {
                            narrowed.add(kind);
                            return named(kind, pattern);
                        }
                        return Stream.of(spell(host, kind, pattern));
                    })
                    .forEach(name -> role.computeIfAbsent(right, unused -> new ArrayList<>())
                            .add(kind + "://" + name)));
            if (!narrowed.isEmpty()) {
                notes.handle(right
                        + " in / would reach other virtual hosts, whose names are prefixes here, so it covers only the names in this file"
                        + (narrowed.contains("topic") ? ", and not amq.topic" : ""));
            }
        }));
        role.replaceAll((right, patterns) -> patterns.stream().distinct().toList());
        return role;
    }

    private static String spell(String host, String kind, String pattern) {
        if (kind.equals("topic")) {
            return host.isEmpty() ? "#" : host + "/#";
        }
        return host.isEmpty() ? pattern : host + "." + pattern;
    }

    /** Whether a pattern in {@code /} matches a name of a virtual host where the user does not have that right on everything. */
    private boolean reachesOthers(String right, String kind, String pattern) {
        int star = pattern.indexOf('*');
        return otherHosts.stream()
                .filter(host -> pattern.startsWith(host + ".")
                        || (star >= 0 && (host + ".").startsWith(pattern.substring(0, star))))
                .anyMatch(host -> !granted.getOrDefault(host, Map.of())
                        .getOrDefault(right, Map.of())
                        .getOrDefault(kind, List.of())
                        .contains("*"));
    }

    /** What the import defines in {@code /} that the pattern matches, unless its name would itself be read as a pattern. */
    private Stream<String> named(String kind, String pattern) {
        Stream<String> standard = kind.equals("exchange")
                ? Stream.of("amq.direct", "amq.fanout", "amq.headers", "amq.match")
                : Stream.of();
        return Stream.concat(imported.apply(kind).stream(), standard)
                .filter(name -> otherHosts.stream().noneMatch(host -> name.startsWith(host + ".")))
                .filter(name -> TypedNames.isPlainQueue(name)
                        && !name.contains("*")
                        && !name.contains("${")
                        && name.lines().count() == 1)
                .filter(name -> covers(List.of(pattern), name));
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
