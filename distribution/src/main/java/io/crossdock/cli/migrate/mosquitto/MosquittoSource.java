package io.crossdock.cli.migrate.mosquitto;

import io.crossdock.api.Namespace;
import io.crossdock.cli.migrate.mosquitto.MosquittoConf.Options;
import io.crossdock.cli.migrate.plan.Plan;
import io.crossdock.cli.migrate.plan.RunningSource;
import io.crossdock.cli.migrate.plan.TextFile.Line;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a mosquitto.conf and the files that it names, and the running broker's retained messages. */
public record MosquittoSource(Plan plan, @Nullable RunningSource running) {
    /** These belong in the broker's own configuration, which a migration does not write. */
    private static final Map<String, String> SETTINGS = Map.ofEntries(
            Map.entry("certfile", "tls.certificate"),
            Map.entry("keyfile", "tls.key"),
            Map.entry("crlfile", "tls.clientCrl"),
            Map.entry("max_connections", "mqtt.maxConnections"),
            Map.entry("max_inflight_messages", "mqtt.maxInFlight"),
            Map.entry("max_keepalive", "mqtt.maxKeepAlive"),
            Map.entry("max_packet_size", "mqtt.maxPacketSize"),
            Map.entry("max_queued_messages", "mqtt.maxQueuedMessages"),
            Map.entry("message_size_limit", "limits.messageSize"),
            Map.entry("persistent_client_expiration", "mqtt.maxSessionExpiry"),
            Map.entry("sys_interval", "mqtt.sysInterval"),
            Map.entry("enable_proxy_protocol", "mqtt.proxyProtocol"));

    /** These change what a client sees, and nothing here does the same. Each is matched against a whole line. */
    private static final Pattern WITHOUT_EQUAL = Pattern.compile(
            "((global_|auth_)?plugin(_load)?|psk_(file|hint)|mount_point|http_dir|clientid_prefixes|max_queued_bytes|max_inflight_bytes|accept_protocol_versions|retain_expiry_interval)\\s.*"
                    + "|(use_username_as_clientid|use_subject_as_username|upgrade_outgoing_qos)\\s+true|(retain_available|allow_zero_length_clientid)\\s+false|max_qos\\s+[01]");

    public void read(Path file) {
        MosquittoConf conf = new MosquittoConf(file);
        new MosquittoUsers(plan, conf).read();
        new MosquittoBridges(plan, conf).read();
        conf.listeners().forEach(this::listener);
        Stream.concat(Stream.of(conf.broker), conf.listeners().stream())
                .flatMap(options -> options.lines().stream())
                .forEach(this::option);
        if (!plan.target.equals(Namespace.DEFAULT)) {
            plan.differs("the users arrive in the namespace " + plan.target
                    + " by themselves; for any other client, set mqtt.namespace");
        }
        plan.cannotCome(
                "persistent sessions: a client finds none here, and must subscribe again; what waits for it there stays there");
        if (running == null) {
            plan.cannotCome("retained messages: only with --from");
        } else {
            RetainedCopy copy = new RetainedCopy(running, plan.target);
            plan.transfer(
                    copy.count() + " retained messages, which are copied to the topics that have none here", copy);
        }
    }

    private void listener(Options listener) {
        Line start = listener.find("listener", "port");
        String port = start == null ? "1883" : start.value().split("\\s", 2)[0];
        boolean tls = listener.find("certfile") != null;
        boolean web = listener.text("protocol").startsWith("websockets");
        if (start != null && !port.matches("\\d{1,5}")) {
            throw start.mistake("the port must be a number");
        } else if (start != null && port.equals("0")) {
            plan.cannotCome(start.place() + ": there is no listener on a Unix socket");
        } else if (web) {
            plan.differs("the WebSocket listener on " + port + ": here that is the HTTP port, "
                    + (tls ? "http.tlsPort" : "http.port"));
        } else if (!port.equals(tls ? "8883" : "1883")) {
            plan.differs("the listener on " + port + ": set " + (tls ? "mqtt.tlsPort" : "mqtt.port")
                    + " in the broker's configuration");
        }
        if (listener.isTrue("require_certificate")) {
            plan.differs(
                    "require_certificate on " + port
                            + ": set tls.clientCa, and tls.clientCertificates to required, in the broker's configuration, or a password alone logs in");
        }
    }

    private void option(Line line) {
        String setting = SETTINGS.get(line.key());
        if (setting != null && !line.value().matches("-1|0")) {
            plan.differs(line.text() + ": set " + setting + " in the broker's configuration");
        } else if (WITHOUT_EQUAL.matcher(line.text()).matches() && !line.value().equals("0")) {
            plan.cannotCome(line.place() + ": " + line.key() + " has no equal here");
        }
    }
}
