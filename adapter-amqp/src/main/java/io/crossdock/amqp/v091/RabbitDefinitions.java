package io.crossdock.amqp.v091;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.PasswordHash;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.RoleSpec;
import io.crossdock.api.SpaceSpec;
import io.crossdock.api.Text;
import io.crossdock.api.UserSpec;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns what {@code rabbitmqctl export_definitions} writes into a document to import, and notes what it leaves out. */
public final class RabbitDefinitions {
    private static final Set<String> READ =
            Set.of("vhosts", "queues", "exchanges", "bindings", "users", "permissions", "topic_permissions");
    private static final Set<String> KNOWN_ARGUMENTS =
            Set.of("x-queue-type", "x-max-age", "x-stream-max-segment-size-bytes");
    /** Literal text, in which a dot is escaped, and ".*". */
    private static final Pattern SIMPLE = Pattern.compile("(\\^?)((?:[\\w :/@-]|\\\\[.\\-]|\\.\\*)*+)(\\$?)");

    private final Map<String, Map<String, Map<String, Object>>> sections = new LinkedHashMap<>();
    private final List<String> notes = new ArrayList<>();
    private final Set<String> streams = new HashSet<>();
    private final Set<String> virtualHosts = new TreeSet<>();
    private final Map<String, List<Object>> targets = new TreeMap<>();

    /** Throws a refusal if it is no such file. */
    public RabbitDefinitions(Map<String, ?> exported) {
        Document all = new Document(exported);
        each(all, "queues", this::queue);
        each(all, "exchanges", this::exchange);
        each(all, "bindings", this::binding);
        each(all, "users", user -> user(user, all));
        targets.forEach((source, bound) -> put("bindings", source, Map.of("targets", bound)));
        exported.forEach((key, value) -> {
            if (!READ.contains(key) && value instanceof List) {
                all.items(key)
                        .forEach(item -> notes.add(
                                key + " " + Text.quote(item.text("name", "")) + ": there is no such thing here"
                                        + (key.endsWith("policies") ? "; put its settings in queueDefaults" : "")));
            }
        });
    }

    public static boolean looksLikeOne(Map<String, ?> document) {
        return READ.stream().anyMatch(key -> document.get(key) instanceof List);
    }

    public Map<String, ?> document() {
        return sections;
    }

    /** One line for each thing that was not taken, or not as it was. */
    public List<String> notes() {
        return notes;
    }

    /** What {@code amqp.virtualHosts} must hold. */
    public Set<String> virtualHosts() {
        return virtualHosts;
    }

    private void each(Document all, String key, Handler<Document> convert) {
        for (Document item : all.items(key)) {
            try {
                convert.handle(item);
            } catch (Refusal | AmqpError refused) {
                notes.add(key + " " + Text.quote(item.text("name", item.text("source", ""))) + ": "
                        + refused.getMessage());
            }
        }
    }

    private VirtualHost host(Document item) {
        String name = item.text("vhost", "/");
        VirtualHost host = new VirtualHosts(List.of(name), List.of()).require(name);
        if (!host.name().isEmpty()) {
            virtualHosts.add(host.name());
        }
        return host;
    }

    private void put(String section, String name, Map<String, Object> fields) {
        sections.computeIfAbsent(section, unused -> new TreeMap<>()).put(name, fields);
    }

    private boolean has(String section, String name) {
        return sections.getOrDefault(section, Map.of()).containsKey(name);
    }

    private static void requireDurable(Document item) {
        if (!item.flag("durable", true)) {
            throw Refusal.invalid("it is not durable, so its client declares it");
        }
    }

    private void queue(Document queue) {
        requireDurable(queue);
        VirtualHost host = host(queue);
        String name = host.outside(queue.text("name", ""));
        Map<String, @Nullable Object> given = queue.table("arguments");
        given.putIfAbsent("x-queue-type", queue.text("type", "classic"));
        Arguments arguments = new Arguments(given);
        if (name.startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.invalid("names that start with $ are the broker's own");
        }
        if (QueueArguments.type(arguments).equals("stream")) {
            put(
                    "logs",
                    name,
                    new TreeMap<>(Streams.spec(new Address.Log(name).name(), arguments)
                            .settings()
                            .values()));
            streams.add(name);
        } else {
            Map<String, Object> fields =
                    new TreeMap<>(new QueueArguments(arguments, host).all(true).values());
            fields.put(
                    "declaredAs",
                    new Declaration(true, queue.flag("auto_delete", false), FieldTable.encode(given)).attribute());
            put("queues", name, fields);
        }
        given.keySet().stream()
                .filter(key -> !QueueArguments.COMPARED.contains(key) && !KNOWN_ARGUMENTS.contains(key))
                .forEach(key -> notes.add(
                        "queues " + Text.quote(name) + ": the argument " + Text.quote(key) + " has no effect here"));
    }

    private void exchange(Document exchange) {
        requireDurable(exchange);
        VirtualHost host = host(exchange);
        String name = exchange.text("name", "");
        if (!name.isEmpty() && !name.startsWith("amq.")) {
            Declaration declared = new Declaration(
                    true, exchange.flag("auto_delete", false), FieldTable.encode(exchange.table("arguments")));
            SpaceSpec spec = ExchangeMethods.spec(
                    host, name, exchange.text("type", "direct"), exchange.flag("internal", false), declared);
            put(
                    "exchanges",
                    spec.name(),
                    Map.of(
                            "type",
                            ExchangeMethods.typeOf(spec),
                            "internal",
                            spec.internal(),
                            "autoDelete",
                            spec.autoDelete(),
                            "arguments",
                            exchange.table("arguments")));
        }
    }

    private void binding(Document binding) {
        VirtualHost host = host(binding);
        String source = binding.text("source", "");
        String destination = binding.text("destination", "");
        String to = host.outside(destination);
        String kind = binding.text("destination_type", "queue").equals("exchange")
                ? "exchange"
                : streams.contains(to) ? "log" : "queue";
        boolean hasSource = source.startsWith("amq.") || has("exchanges", host.outside(source));
        if (!hasSource || !(has(kind + "s", to) || (kind.equals("exchange") && destination.startsWith("amq.")))) {
            throw Refusal.invalid("it leads to " + Text.quote(destination) + ", and one of its ends was not taken");
        }
        targets.computeIfAbsent(host.outside(source), unused -> new ArrayList<>())
                .add(Map.of(
                        "to",
                        kind + "://" + to,
                        "key",
                        binding.text("routing_key", ""),
                        "arguments",
                        binding.table("arguments")));
    }

    private void user(Document user, Document all) {
        String name = UserSpec.of(user.text("name", "")).name();
        if (name.equals("guest")) {
            throw Refusal.invalid("RabbitMQ keeps it to localhost, which cannot be done here");
        }
        if (name.equals(UserSpec.ANONYMOUS) || name.contains(":")) {
            throw Refusal.invalid("that name has another meaning here");
        }
        Map<String, Object> fields = new TreeMap<>();
        try {
            String algorithm = user.text("hashing_algorithm", "md5").replace("rabbit_password_hashing_", "");
            fields.put(
                    "passwordHash",
                    PasswordHash.parse("rabbitmq-" + algorithm + ":" + user.text("password_hash", ""))
                            .print());
        } catch (Refusal unusable) {
            notes.add("users " + Text.quote(name) + ": it has no SHA-256 or SHA-512 hash, so set its password anew");
        }
        List<String> tags = List.of(String.valueOf(user.fields().get("tags")).split("\\W+", -1));
        List<String> roles = new ArrayList<>(
                tags.contains("administrator")
                        ? List.of(RoleSpec.ADMIN)
                        : tags.contains("monitoring") ? List.of(RoleSpec.MONITOR) : List.of());
        Map<String, List<String>> role = tags.contains("administrator") ? Map.of() : role(name, all);
        if (!role.isEmpty()) {
            roles.add("rabbitmq-" + name);
            put("roles", "rabbitmq-" + name, new TreeMap<>(role));
        }
        fields.put("roles", roles);
        put("users", name, fields);
        Document.of(user.table("limits"), "limits")
                .fields()
                .keySet()
                .forEach(limit ->
                        notes.add("users " + Text.quote(name) + ": the limit " + Text.quote(limit) + " was not taken"));
    }

    /** It grants less where it cannot grant the same. */
    private Map<String, List<String>> role(String user, Document all) {
        Map<String, List<String>> role = new TreeMap<>();
        String who = "permissions of " + Text.quote(user) + ": ";
        if (all.items("topic_permissions").stream()
                .anyMatch(rule -> rule.text("user", "").equals(user))) {
            notes.add(who + "it has topic permissions, so nothing was granted; give it a role");
            return role;
        }
        for (Document rule : all.items("permissions").stream()
                .filter(each -> each.text("user", "").equals(user))
                .toList()) {
            VirtualHost host = host(rule);
            new TreeMap<>(Map.of("configure", "manage", "write", "send", "read", "receive")).forEach((theirs, ours) -> {
                List<String> patterns = patterns(rule.text(theirs, ""));
                if (patterns == null) {
                    notes.add(who + theirs + " " + Text.quote(rule.text(theirs, ""))
                            + " is no pattern of names and stars, so it was not granted");
                    return;
                }
                patterns.forEach(
                        pattern -> grant(role.computeIfAbsent(ours, unused -> new ArrayList<>()), host, pattern, ours));
                if (host.name().isEmpty() && patterns.contains("*") && !virtualHosts.isEmpty()) {
                    notes.add(who + theirs
                            + " on all of / also reaches the other virtual hosts, whose names are prefixes here");
                }
            });
        }
        return role;
    }

    private static void grant(List<String> granted, VirtualHost host, String pattern, String action) {
        Stream.of("queue://", "log://", "exchange://").forEach(scheme -> granted.add(scheme + host.prefix() + pattern));
        if (!action.equals("manage")
                && Grant.parse("exchange://" + pattern)
                        .matches(Grant.Kind.EXCHANGE, VirtualHost.TOPIC_EXCHANGE, new Grant.Holder("", ""))) {
            granted.add("topic://" + (host.name().isEmpty() ? "" : host.name() + "/") + "#");
        }
    }

    /** The patterns that match what a regular expression finds, or null. */
    private static @Nullable List<String> patterns(String regex) {
        Matcher group = Pattern.compile("(\\^?)\\(([^()]*)\\)(\\$?)").matcher(regex);
        List<String> patterns = new ArrayList<>();
        for (String choice : (group.matches() ? group.group(2) : regex).split("\\|", -1)) {
            Matcher simple = SIMPLE.matcher(group.matches() ? group.group(1) + choice + group.group(3) : choice);
            if (!simple.matches()) {
                return null;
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
