package io.crossdock.amqp.v091.admin;

import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.topology.Declaration;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.QueueArguments;
import io.crossdock.amqp.v091.topology.Streams;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Namespace;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns what {@code rabbitmqctl export_definitions} writes into a document to import, and notes what it leaves out. */
public final class RabbitDefinitions {
    private static final Set<String> READ =
            Set.of("vhosts", "queues", "exchanges", "bindings", "users", "permissions", "topic_permissions");
    private static final Set<String> KNOWN_ARGUMENTS =
            Set.of("x-queue-type", "x-max-age", "x-stream-max-segment-size-bytes");

    private final List<String> notes = new ArrayList<>();

    /** By the name of the namespace. */
    private final Map<String, Host> hosts = new TreeMap<>();

    private final Map<String, Object> users = new TreeMap<>();

    /** What one virtual host becomes. */
    private static final class Host {
        final String spelling;
        final VirtualHost names;
        final Map<String, Map<String, Object>> sections = new LinkedHashMap<>();
        final Map<String, List<Object>> targets = new TreeMap<>();

        Host(String spelling, String namespace) {
            this.spelling = spelling;
            names = new VirtualHost(namespace, Map.of());
        }

        void put(String section, String name, Map<String, ?> fields) {
            sections.computeIfAbsent(section, unused -> new TreeMap<>()).put(name, fields);
        }

        Set<String> names(String section) {
            return sections.getOrDefault(section, Map.of()).keySet();
        }
    }

    /** Throws a refusal if it is no such file. */
    public RabbitDefinitions(Map<String, ?> exported) {
        Document all = new Document(exported);
        each(all, "vhosts", host -> host(host.text("name", "/")));
        each(all, "queues", this::queue);
        each(all, "exchanges", this::exchange);
        each(all, "bindings", this::binding);
        each(all, "users", user -> user(user, all));
        for (Host host : hosts.values()) {
            host.targets.forEach((source, bound) -> host.put("bindings", source, Map.of("targets", bound)));
        }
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
        Map<String, Object> document = new LinkedHashMap<>();
        Map<String, Object> others = new TreeMap<>();
        hosts.forEach((name, host) -> {
            if (name.equals(Namespace.DEFAULT)) {
                document.putAll(host.sections);
            } else {
                others.put(name, host.sections);
            }
        });
        Map.of("namespaces", others, "users", users).forEach((key, entries) -> {
            if (!entries.isEmpty()) {
                document.put(key, entries);
            }
        });
        return document;
    }

    /** One line for each thing that was not taken, or not as it was. */
    public List<String> notes() {
        return notes;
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

    private Host host(Document item) {
        return host(item.text("vhost", "/"));
    }

    private Host host(String name) {
        String namespace =
                Namespace.checkName(Objects.requireNonNullElse(VirtualHosts.namespaceOf(name), Namespace.DEFAULT));
        Host host = hosts.computeIfAbsent(namespace, unused -> new Host(name, namespace));
        if (!host.spelling.equals(name)) {
            throw Refusal.invalid(
                    "here the virtual host " + Text.quote(name) + " would be the same as " + Text.quote(host.spelling));
        }
        return host;
    }

    private static void requireDurable(Document item) {
        if (!item.flag("durable", true)) {
            throw Refusal.invalid("it is not durable, so its client declares it");
        }
    }

    private void queue(Document queue) {
        requireDurable(queue);
        Host host = host(queue);
        String name = queue.text("name", "");
        Map<String, @Nullable Object> given = queue.table("arguments");
        given.putIfAbsent("x-queue-type", queue.text("type", "classic"));
        Arguments arguments = new Arguments(given);
        if (name.startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.invalid("names that start with $ are the broker's own");
        }
        if (QueueArguments.type(arguments).equals("stream")) {
            Declaration declared = new Declaration(true, false, FieldTable.encode(given));
            LogSpec stream = Streams.spec(new Address.Log(name).name(), arguments, declared);
            host.put("logs", name, new TreeMap<>(stream.settings().values()));

        } else {
            Map<String, Object> fields =
                    new TreeMap<>(new QueueArguments(arguments).all(true).values());
            Declaration declared = new Declaration(true, queue.flag("auto_delete", false), FieldTable.encode(given));
            fields.put("declaredAs", declared.attribute());
            host.put("queues", name, fields);
        }
        given.keySet().stream()
                .filter(key -> !QueueArguments.COMPARED.contains(key) && !KNOWN_ARGUMENTS.contains(key))
                .forEach(key -> notes.add(
                        "queues " + Text.quote(name) + ": the argument " + Text.quote(key) + " has no effect here"));
    }

    private void exchange(Document exchange) {
        requireDurable(exchange);
        Host host = host(exchange);
        String name = exchange.text("name", "");
        if (!name.isEmpty() && !name.startsWith("amq.")) {
            Declaration declared = new Declaration(
                    true, exchange.flag("auto_delete", false), FieldTable.encode(exchange.table("arguments")));
            ExchangeSpec spec = ExchangeMethods.spec(
                    host.names, name, exchange.text("type", "direct"), exchange.flag("internal", false), declared);
            host.put("exchanges", name, ExchangeSections.fields(spec, exchange.table("arguments")));
        }
    }

    private void binding(Document binding) {
        Host host = host(binding);
        String source = binding.text("source", "");
        String destination = binding.text("destination", "");

        String kind = binding.text("destination_type", "queue").equals("exchange")
                ? "exchange"
                : host.names("logs").contains(destination) ? "log" : "queue";
        boolean hasSource = source.startsWith("amq.") || host.names("exchanges").contains(source);
        if (!hasSource
                || !(host.names(kind + "s").contains(destination)
                        || (kind.equals("exchange") && destination.startsWith("amq.")))) {
            throw Refusal.invalid("it leads to " + Text.quote(destination) + ", and one of its ends was not taken");
        }
        var bound = host.targets.computeIfAbsent(source, unused -> new ArrayList<>());
        String key = binding.text("routing_key", "");
        bound.add(Map.of("to", kind + "://" + destination, "key", key, "arguments", binding.table("arguments")));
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
        password(user, name, fields);
        Object tagged = user.fields().get("tags");
        List<String> tags = (tagged instanceof List<?> items
                        ? items.stream().map(String::valueOf)
                        : Stream.of(user.text("tags", "").split(",", -1)))
                .map(String::strip)
                .filter(tag -> !tag.isEmpty())
                .toList();
        if (!tags.contains("administrator")) {
            tags.stream()
                    .filter(tag -> !tag.equals("monitoring"))
                    .forEach(tag -> notes.add(
                            "users " + Text.quote(name) + ": the tag " + Text.quote(tag) + " grants nothing here"));
        }
        List<String> roles = new ArrayList<>(
                tags.contains("administrator")
                        ? List.of(RoleSpec.ADMIN)
                        : tags.contains("monitoring") ? List.of(RoleSpec.MONITOR) : List.of());
        Map<String, List<String>> elsewhere = new TreeMap<>();
        (tags.contains("administrator") ? Map.<Host, Map<String, List<String>>>of() : roles(name, all))
                .forEach((host, role) -> {
                    host.put("roles", "rabbitmq-" + name, role);
                    String namespace = host.names.namespace();
                    (namespace.equals(Namespace.DEFAULT)
                                    ? roles
                                    : elsewhere.computeIfAbsent(namespace, unused -> new ArrayList<>()))
                            .add("rabbitmq-" + name);
                });
        fields.put("roles", roles);
        if (!elsewhere.isEmpty()) {
            fields.put("namespaces", elsewhere);
        }
        users.put(name, fields);
        for (String limit : Document.of(user.table("limits"), "limits").fields().keySet()) {
            notes.add("users " + Text.quote(name) + ": the limit " + Text.quote(limit) + " was not taken");
        }
    }

    /**
     * A handwritten file may have a password in the clear, or a hash of no stated kind, which RabbitMQ takes for
     * SHA-256.
     */
    private void password(Document user, String name, Map<String, Object> fields) {
        try {
            if (user.fields().get("password") != null) {
                fields.put("password", new Users.Password(user.text("password", ""), false).text());
            } else {
                String algorithm = user.text("hashing_algorithm", "sha256").replace("rabbit_password_hashing_", "");
                String hash = "rabbitmq-" + algorithm + ":" + user.text("password_hash", "");
                fields.put("passwordHash", PasswordHash.parse(hash).print());
            }
        } catch (Refusal unusable) {
            notes.add("users " + Text.quote(name)
                    + ": it has no usable password, nor a SHA-256 or SHA-512 hash, so set its password anew");
        }
    }

    private Map<Host, Map<String, List<String>>> roles(String user, Document all) {
        String who = "permissions of " + Text.quote(user) + ": ";
        if (all.items("topic_permissions").stream()
                .anyMatch(rule -> rule.text("user", "").equals(user))) {
            notes.add(who + "it has topic permissions, so nothing was granted; give it a role");
            return Map.of();
        }
        Map<Host, Map<String, List<String>>> roles = new LinkedHashMap<>();
        for (Document rule : all.items("permissions")) {
            try {
                if (rule.text("user", "").equals(user)) {
                    Host host = host(rule);
                    roles.put(
                            host,
                            new RabbitPermissions(kind -> host.names(kind + "s"), note -> notes.add(who + note))
                                    .role(rule));
                }
            } catch (Refusal refused) {
                notes.add(who + refused.getMessage());
            }
        }
        return roles;
    }
}
