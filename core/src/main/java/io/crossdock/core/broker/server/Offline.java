package io.crossdock.core.broker.server;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.config.TracingSettings;
import io.crossdock.core.broker.net.Gate;
import io.crossdock.core.broker.reply.BodyRules;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.storage.DataCheck;
import io.crossdock.core.broker.storage.ObjectStores;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What can be checked while no broker runs. The methods block. */
public final class Offline {
    private Offline() {}

    /** Throws the refusal that a start would get from these settings and the files that they name. It opens no port. */
    public static void checkSettings(Settings settings) {
        BrokerSettings.limits(settings);
        BrokerSettings.bytes(settings, BrokerSettings.TRANSACTION_SIZE);
        new Permissions(settings);
        new BodyRules(settings);
        ObjectStores.check(settings);
        StandbySettings.check(settings);
        TracingSettings.check(settings);
        checkListeners(settings);
        ProtocolServers.newAdapters().forEach(adapter -> adapter.check(settings));
        Vertx vertx = Vertx.vertx();
        try {
            new Secrets(vertx, settings).close();
        } finally {
            vertx.close().await();
        }
    }

    static void checkListeners(Settings settings) {
        String suffix = ".proxyProtocol";
        List<Setting<?>> proxied = Broker.settings().stream()
                .filter(setting -> setting.key().endsWith(suffix))
                .toList();
        List<String> names = proxied.stream()
                .map(setting -> setting.key().replace(suffix, ""))
                .toList();
        for (String name : settings.get(SecuritySettings.TLS_ONLY)) {
            if (!name.equals("all") && !names.contains(name)) {
                throw Refusal.invalid(
                        "tls.only: " + Text.quote(name) + " must be all, or one of " + String.join(", ", names));
            }
        }
        boolean trustsNone = Gate.trustedProxies(settings).isEmpty();
        for (Setting<?> setting : proxied) {
            if (trustsNone && settings.get(setting).equals(true)) {
                throw Refusal.invalid(
                        setting.key() + " needs security.trustedProxies, or any client could name its own address");
            }
        }
    }

    /** The message of an exception is fit for the operator. */
    public static List<DataCheck.Finding> checkData(Path data, boolean repair) throws IOException {
        try (NodeResources resources = open(data)) {
            return new DataCheck(
                            resources.folder(),
                            resources.storage(),
                            resources.loops().get(0),
                            repair)
                    .run();
        }
    }

    /** Locks a data folder that exists, and gives one loop on which to work with it. */
    public static NodeResources open(Path data) throws IOException {
        if (!Files.exists(data.resolve("format"))) {
            throw new IOException("it has no file 'format', so it is no data folder");
        }
        Settings settings = Settings.NONE
                .with(BrokerSettings.DATA, data.toString())
                .with(BrokerSettings.LOOPS, 1)
                .with(BrokerSettings.RESERVE, 0L)
                .with(BrokerSettings.MIN_FREE_DISK, 0L);
        return new NodeResources(settings, Declarations.NONE);
    }
}
