package io.crossdock.api.admin;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.streams.WriteStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The broker as a whole, for an adapter that serves its operators. */
public interface BrokerAdmin {
    /** Every host that the broker gives an adapter is one. */
    static BrokerAdmin of(AdapterHost host) {
        return (BrokerAdmin) host;
    }

    /** Whether the broker has started, is neither drained nor stopping, and all of its storage works. */
    boolean isReady();

    /** The state of the cluster a second or so ago. It asks no other node, and checks no right. */
    Nodes.Status recentClusterStatus();

    /** Whether reading the metrics needs a login. */
    boolean guardsMetrics();

    /** Null unless the console has a client at an issuer, and that issuer's endpoints have been discovered. */
    @Nullable
    SignOn signOn();

    /**
     * In Prometheus's text format. Call it on a loop. A monitor of one namespace gets only that namespace's figures.
     *
     * @param reader null while the metrics are not guarded
     */
    Future<String> metrics(@Nullable Session reader);

    /** Whether all publishers wait, because a disk is full. */
    boolean holdsPublishers();

    /** On this node's disk. It blocks. */
    long freeDiskBytes() throws IOException;

    /** Call it from an adapter's start. */
    void serve(JsonApi api);

    List<JsonApi> jsonApis();

    /** Logs a request in, whichever namespaces its user has roles in. */
    Future<JsonApi.Visitor> login(
            JsonApi api, HttpServerRequest request, Client client, @Nullable String user, byte @Nullable [] password);

    /** Every counter's value, by name. */
    Map<String, Long> counters();

    /** Writes a ZIP file of the data as of one moment, and leaves the stream open. The session must be an administrator's. */
    Future<Void> backUp(Session session, WriteStream<Buffer> out);

    ObjectStoreAdmin objectStore();

    /** How often this data has been promoted without its end, so that clients may know of writes which it lacks. */
    int forcedPromotions();

    /** Those that this host's namespace has, in the order in which they are defined. */
    List<Section> sections();
}
