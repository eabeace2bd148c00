package io.crossdock.cli.migrate.mosquitto;

import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.crossdock.cli.migrate.mosquitto.MosquittoConf.Options;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.TextFile;
import io.crossdock.cli.migrate.plan.TextFile.Line;
import io.crossdock.cli.shell.Failure;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Violation;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** Turns each {@code topic} of a Mosquitto bridge into one of ours for each direction. They are paused, since Mosquitto's still run. */
record MosquittoBridges(Plan plan, MosquittoConf conf) {
    private static final Pattern WORD = Pattern.compile("\"([^\"]*)\"|\\S+");

    void read() {
        for (Options bridge : conf.bridges) {
            Line start = bridge.lines().get(0);
            Line address = bridge.find("address", "addresses");
            List<Line> topics = bridge.lines().stream()
                    .filter(line -> line.key().equals("topic"))
                    .toList();
            if (address == null || topics.isEmpty()) {
                throw start.mistake("a bridge needs an address and a topic");
            } else if (bridge.find("bridge_certfile", "bridge_psk") != null) {
                plan.cannotCome(start.place() + ": the bridge " + Text.quote(start.value())
                        + " logs in by a certificate or a key, which ours cannot");
                continue;
            }
            for (int i = 0; i < topics.size(); i++) {
                define(
                        start.value().replaceAll("[^\\w.-]", "-") + "-" + (i + 1),
                        connection(bridge, address),
                        topics.get(i));
            }
            plan.differs(
                    "the bridge " + Text.quote(start.value())
                            + " comes paused; unpause its parts once Mosquitto's has stopped. They run at QoS 1, to its first address, under client ids of their own");
        }
    }

    private Map<String, Object> connection(Options bridge, Line address) {
        Line authorities = bridge.find("bridge_cafile");
        boolean tls =
                authorities != null || bridge.find("bridge_capath") != null || bridge.isTrue("bridge_tls_use_os_certs");
        String host = address.value().split("\\s", 2)[0];
        Map<String, Object> fields = new TreeMap<>(Map.of(
                "url",
                (tls ? "mqtts://" : "mqtt://") + host + (host.contains(":") ? "" : ":1883"),
                "paused",
                true,
                "options",
                Map.of("version", bridge.text("bridge_protocol_version").equals("mqttv50") ? "5" : "3.1.1")));
        Optional.ofNullable(bridge.find("remote_username", "username"))
                .ifPresent(line -> fields.put("user", line.value()));
        Optional.ofNullable(bridge.find("remote_password", "password"))
                .ifPresent(line -> fields.put("password", line.value()));
        if (authorities != null) {
            try {
                fields.put(
                        "trust",
                        String.join(
                                "\n", TextFile.read(conf.locate(authorities)).lines()));
            } catch (Failure missing) {
                plan.differs(missing.getMessage() + ", or the bridge trusts what Java does");
            }
        }
        return fields;
    }

    /** The line is {@code topic PATTERN [DIRECTION [QOS [LOCAL-PREFIX [REMOTE-PREFIX]]]]}. */
    private void define(String name, Map<String, Object> connection, Line topic) {
        List<String> words = new ArrayList<>(WORD.matcher(topic.value())
                .results()
                .map(word -> word.group(1) != null ? word.group(1) : word.group())
                .toList());
        words.addAll(List.of("", "out", "0", "", "").subList(Math.min(5, words.size()), 5));
        String direction = words.get(1).toLowerCase(Locale.ROOT);
        String local = words.get(3) + words.get(0);
        String remote = words.get(4) + words.get(0);
        if (!List.of("in", "out", "both").contains(direction)) {
            throw topic.mistake("the direction must be in, out or both");
        }
        try {
            if (!direction.equals("in")) {
                define(name + "-out", connection, "out", local, below(remote));
            }
            if (!direction.equals("out")) {
                define(name + "-in", connection, "in", below(local), remote);
            }
        } catch (Violation malformed) {
            throw topic.mistake(String.valueOf(malformed.getMessage()));
        }
        if (direction.equals("both")) {
            plan.differs(topic.place() + ": unless both brokers speak MQTT 5, what this bridge sends comes back once");
        }
    }

    private void define(String name, Map<String, Object> connection, String direction, String local, String remote) {
        Map<String, Object> fields = new TreeMap<>(connection);
        fields.putAll(Map.of(
                "direction",
                direction,
                "local",
                "topic://" + TypedNames.spell(TopicNames.filter(local)),
                "remote",
                remote));
        plan.define("bridges", name, fields);
    }

    /** A bridge's target takes the levels of a topic from the source's first wildcard on. */
    private static String below(String filter) {
        return filter.replaceFirst("(^|/)\\+(/.*)?$", "$1#");
    }
}
