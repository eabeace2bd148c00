package io.crossdock.cli.migrate.mosquitto;

import io.crossdock.api.Text;
import io.crossdock.cli.migrate.plan.TextFile;
import io.crossdock.cli.migrate.plan.TextFile.Line;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A mosquitto.conf with the files that it includes, divided into the broker's options, its listeners and its bridges. */
final class MosquittoConf {
    private static final int MAX_INCLUDE_DEPTH = 8;

    /** With {@code per_listener_settings}, these belong to the last listener. */
    private static final Set<String> ACCESS =
            Set.of("password_file", "acl_file", "allow_anonymous", "psk_file", "plugin", "auth_plugin");

    private static final Pattern OF_LISTENER = Pattern.compile(
            "bind_(address|interface)|http_dir|max_(connections|qos|topic_alias(_broker)?)|mount_point|protocol|socket_domain|use_(username_as_clientid|identity_as_username|subject_as_username)"
                    + "|ca(file|path)|certfile|ciphers(_tls1\\.3)?|crlfile|dhparamfile|keyfile|require_certificate|tls_\\w+|psk_hint|websockets_origin|accept_protocol_versions"
                    + "|enable_proxy_protocol|proxy_protocol_v2_require_tls|listener_\\w+|disable_client_cert_date_checks|plugin_use");
    private static final Pattern OF_BRIDGE = Pattern.compile(
            "address(es)?|bridge_\\w+|(local_)?cleansession|idle_timeout|keepalive_interval|(local|remote)_(clientid|password|username)|clientid|username|password"
                    + "|notifications(_local_only)?|notification_topic|restart_timeout|round_robin|start_type|threshold|topic|try_private");
    private static final Pattern OF_BROKER = Pattern.compile(
            "allow_(duplicate_messages|zero_length_clientid)|auto_id_prefix|autosave_(interval|on_changes)|check_retain_source|clientid_prefixes|connection_messages|log_\\w+"
                    + "|(global_)?max_(clients|connections|inflight_bytes|inflight_messages|keepalive|packet_size|queued_bytes|queued_messages)|memory_limit|message_size_limit"
                    + "|per_listener_settings|persistence(_file|_location)?|persistent_client_expiration|pid_file|queue_qos0_messages|retain_(available|expiry_interval)|retained_persistence"
                    + "|retry_interval|set_tcp_nodelay|store_clean_interval|sys_interval|upgrade_outgoing_qos|user|websockets_(log_level|headers_size)|(auth|plugin)_opt_\\S+"
                    + "|auth_plugin_deny_special_chars|global_plugin|plugin_load|enable_control_api|packet_buffer_size");

    /** The options of the broker, a listener or a bridge, in order. */
    record Options(List<Line> lines) {
        Options() {
            this(new ArrayList<>());
        }

        /** The last line with one of the keys, or null. */
        @Nullable
        Line find(String... keys) {
            return lines.stream()
                    .filter(line -> List.of(keys).contains(line.key()))
                    .reduce(null, (earlier, later) -> later);
        }

        String text(String key) {
            Line line = find(key);
            return line == null ? "" : line.value();
        }

        boolean isTrue(String key) {
            Line line = find(key);
            if (line != null && !line.value().matches("(true|false|1|0)(\\s.*)?")) {
                throw line.mistake(key + " must be true or false");
            }
            return line != null && line.value().matches("(true|1).*");
        }
    }

    final Path path;
    final Options broker = new Options();
    final List<Options> bridges = new ArrayList<>();
    private final List<Options> listeners = new ArrayList<>(List.of(new Options()));

    MosquittoConf(Path path) {
        this.path = path;
        read(path, 0);
    }

    /** The default listener counts if it is given a port, or is the only one. */
    List<Options> listeners() {
        boolean hasDefault = listeners.size() == 1 || listeners.get(0).find("port", "bind_address") != null;
        return listeners.subList(hasDefault ? 0 : 1, listeners.size());
    }

    /** Where a listener's password file, ACL file and the like are set. */
    Options access(Options listener) {
        return broker.isTrue("per_listener_settings") ? listener : broker;
    }

    private void read(Path file, int depth) {
        for (Line line : TextFile.read(file).significant()) {
            String key = line.key();
            Options listener = listeners.get(listeners.size() - 1);
            if (key.equals("include_dir")) {
                include(line, depth);
            } else if (key.equals("listener") || key.equals("connection")) {
                (key.equals("listener") ? listeners : bridges).add(new Options(new ArrayList<>(List.of(line))));
            } else if (key.equals("port")) {
                listeners.get(0).lines().add(line);
            } else if (ACCESS.contains(key)) {
                access(listener).lines().add(line);
            } else if (OF_LISTENER.matcher(key).matches()) {
                listener.lines().add(line);
            } else if (OF_BROKER.matcher(key).matches()) {
                broker.lines().add(line);
            } else if (!OF_BRIDGE.matcher(key).matches()) {
                // What follows the name may be a password that lacks its space.
                throw line.mistake(
                        Text.quote(key.replaceFirst("(?s)(?<=\\w)\\W.*", "...")) + " is no option of Mosquitto's"
                                + (key.matches(".*\\p{Zs}.*") ? "; it holds a no-break space" : ""));
            } else if (bridges.isEmpty()) {
                throw line.mistake(key + " belongs to a bridge, and no connection comes before it");
            } else {
                bridges.get(bridges.size() - 1).lines().add(line);
            }
            if (line.value().isEmpty()) {
                throw line.mistake(key + " has no value");
            }
        }
    }

    private void include(Line line, int depth) {
        if (depth > MAX_INCLUDE_DEPTH) {
            throw line.mistake("include_dir leads in a circle");
        }
        try (Stream<Path> files = Files.list(locate(line))) {
            files.filter(file -> file.toString().endsWith(".conf"))
                    .sorted(Comparator.comparing(Path::toString, String.CASE_INSENSITIVE_ORDER))
                    .forEachOrdered(file -> read(file, depth + 1));
        } catch (IOException e) {
            throw line.mistake("cannot read the folder " + Text.quote(line.value()) + ": " + e);
        }
    }

    /**
     * The file or folder that a line names. A configuration is often a copy from another machine or a container, so one
     * of that name beside it comes first.
     */
    Path locate(Line line) {
        List<String> parts = List.of(line.value().replace("\0", "").split("[/\\\\]"));
        Path folder = path.toAbsolutePath().resolveSibling("");
        return Stream.concat(
                        IntStream.range(0, parts.size())
                                .mapToObj(i -> folder.resolve(String.join("/", parts.subList(i, parts.size()))
                                        .replaceFirst("^/", ""))),
                        Stream.of(Path.of(line.value())))
                .filter(Files::exists)
                .findFirst()
                .orElseThrow(() -> line.mistake(
                        "there is no " + Text.quote(line.value()) + "; put a copy beside " + path.getFileName()));
    }
}
