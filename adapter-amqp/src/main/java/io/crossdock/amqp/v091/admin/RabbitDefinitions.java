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
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns what {@code rabbitmqctl export_definitions} writes into a document to import, and notes what it leaves out. */
public final class RabbitDefinitions {
    private static final Set<String> READ =
            Set.of("vhosts", "queues", "exchanges", "bindings", "users", "permissions", "topic_permissions");
    private static final Set<String> KNOWN_ARGUMENTS =
            Set.of("x-queue-type", "x-max-age", "x-stream-max-segment-size-bytes");

    private final Map<String, Map<String, Map<String, Object>>> sections = new LinkedHashMap<>();
    private final List<String> notes = new ArrayList<>();
    private final Set<String> streams = new HashSet<>();
    private final Set<String> virtualHosts = new TreeSet<>();

    /** Each virtual host as the file spells it, by its name here. */
    private final Map<String, String> spellings = new HashMap<>();

    private final Map<String, List<Object>> targets = new TreeMap<>();

    /** Throws a refusal if it is no such file. */
    public RabbitDefinitions(Map<String, ?> exported) {
        Document all = new Document(exported);
        each(all, "vhosts", host -> host(host.text("name", "/")));
        // A name in / is checked against every virtual host, including one that only a later item names.
        for (String key : List.of("queues", "exchanges", "bindings", "permissions")) {
            for (Document item : all.items(key)) {
                String name = item.text("vhost", "/");
                try {
                    host(name);
                } catch (Refusal notedWithEachItem) {
                    // Nothing of that virtual host is taken.
                }
            }
        }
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
        return host(item.text("vhost", "/"));
    }

    /** The name in core. */
    private String outside(VirtualHost host, String name) {
        if (host.name().isEmpty() && virtualHosts.stream().anyMatch(other -> name.startsWith(other + "."))) {
            throw Refusal.invalid("here that name would belong to the virtual host that it starts with");
        }
        return host.outside(name);
    }

    private VirtualHost host(String name) {
        VirtualHost host = new VirtualHosts(List.of(name), List.of()).require(name);
        String first = spellings.computeIfAbsent(host.name(), unused -> name);
        if (!first.equals(name)) {
            throw Refusal.invalid(
                    "here the virtual host " + Text.quote(name) + " would be the same as " + Text.quote(first));
        }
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
        String name = outside(host, queue.text("name", ""));
        Map<String, @Nullable Object> given = queue.table("arguments");
        given.putIfAbsent("x-queue-type", queue.text("type", "classic"));
        Arguments arguments = new Arguments(given);
        if (name.startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.invalid("names that start with $ are the broker's own");
        }
        if (QueueArguments.type(arguments).equals("stream")) {
            Declaration declared = new Declaration(true, false, FieldTable.encode(given));
            LogSpec stream = Streams.spec(new Address.Log(name).name(), arguments, declared);
            put("logs", name, new TreeMap<>(stream.settings().values()));
            streams.add(name);
        } else {
            Map<String, Object> fields =
                    new TreeMap<>(new QueueArguments(arguments, host).all(true).values());
            Declaration declared = new Declaration(true, queue.flag("auto_delete", false), FieldTable.encode(given));
            fields.put("declaredAs", declared.attribute());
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
            ExchangeSpec spec = ExchangeMethods.spec(
                    host, name, exchange.text("type", "direct"), exchange.flag("internal", false), declared);
            put("exchanges", outside(host, name), ExchangeSections.fields(spec, exchange.table("arguments")));
        }
    }

    private void binding(Document binding) {
        VirtualHost host = host(binding);
        String source = binding.text("source", "");
        String destination = binding.text("destination", "");
        String to = outside(host, destination);
        String kind = binding.text("destination_type", "queue").equals("exchange")
                ? "exchange"
                : streams.contains(to) ? "log" : "queue";
        boolean hasSource = source.startsWith("amq.") || has("exchanges", outside(host, source));
        if (!hasSource || !(has(kind + "s", to) || (kind.equals("exchange") && destination.startsWith("amq.")))) {
            throw Refusal.invalid("it leads to " + Text.quote(destination) + ", and one of its ends was not taken");
        }
        var bound = targets.computeIfAbsent(host.outside(source), unused -> new ArrayList<>());
        String key = binding.text("routing_key", "");
        bound.add(Map.of("to", kind + "://" + to, "key", key, "arguments", binding.table("arguments")));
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
        Map<String, List<String>> role = tags.contains("administrator") ? Map.of() : role(name, all);
        if (!role.isEmpty()) {
            roles.add("rabbitmq-" + name);
            put("roles", "rabbitmq-" + name, new TreeMap<>(role));
        }
        fields.put("roles", roles);
        put("users", name, fields);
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

    private Map<String, List<String>> role(String user, Document all) {
        String who = "permissions of " + Text.quote(user) + ": ";
        if (all.items("topic_permissions").stream()
                .anyMatch(rule -> rule.text("user", "").equals(user))) {
            notes.add(who + "it has topic permissions, so nothing was granted; give it a role");
            return Map.of();
        }
        RabbitPermissions permissions = new RabbitPermissions(
                virtualHosts,
                kind -> sections.getOrDefault(kind + "s", Map.of()).keySet(),
                note -> notes.add(who + note));
        for (Document rule : all.items("permissions")) {
            try {
                if (rule.text("user", "").equals(user)) {
                    permissions.add(host(rule), rule);
                }
            } catch (Refusal refused) {
                notes.add(who + refused.getMessage());
            }
        }
        return permissions.role();
    }
}
