package io.crossdock.stomp;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.stomp.message.Outbound;
import io.crossdock.stomp.session.StompConnection;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;

/** Serves STOMP on its own port, and over WebSocket on the HTTP port. */
public final class StompAdapter implements Adapter {
    private static final SettingGroup GROUP = new SettingGroup();
    private static final ListenerSettings LISTENER = ListenerSettings.declare(GROUP, Outbound.PROTOCOL, 61_613);
    private static final Setting<Integer> PREFETCH = GROUP.integer(
            "stomp.prefetch",
            1_000,
            1,
            Integer.MAX_VALUE,
            "The unacknowledged messages of a subscription that names no limit.");

    @Override
    public String name() {
        return Outbound.PROTOCOL;
    }

    @Override
    public List<Setting<?>> settings() {
        return GROUP.all();
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        int prefetch = host.settings().get(PREFETCH);
        Function<Connection, ConnectionHandler> protocol = socket -> new StompConnection(host, socket, prefetch);
        host.conversions().serve(Outbound.MAPPING);
        host.listen(LISTENER, protocol);
        if (host.settings().get(LISTENER.enabled())) {
            for (String path : List.of("/stomp", "/ws")) {
                host.serveWebSocket(path, List.of("v12.stomp", "v11.stomp", "v10.stomp"), protocol);
            }
        }
        return Future.succeededFuture();
    }
}
