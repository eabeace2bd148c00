package io.crossdock.rest.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.JsonApi;
import io.crossdock.rest.codec.HeaderForm;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.Percent;
import io.crossdock.rest.codec.Piece;
import io.crossdock.rest.config.RestSettings;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** One request, from its login to the close of its session. It lives on the loop of its connection. */
public final class Call {
    private static final String BASIC = "Basic ";
    private static final String BEARER = "Bearer ";
    private static final int MAX_DOCUMENT_BYTES = 1 << 20;

    private final AdapterHost host;
    private final Bodies bodies;
    private final Endpoint endpoint;
    private final RoutingContext routing;
    private final Context context;
    private final Promise<Void> disconnected = Promise.promise();
    private final Promise<Void> draining = Promise.promise();
    private final @Nullable JsonApi api;
    private String usualNamespace = Namespace.DEFAULT;
    private Query query = Query.NONE;
    private @Nullable Session session;
    private Bodies.@Nullable Upload upload;

    public Call(AdapterHost host, Bodies bodies, Endpoint endpoint, RoutingContext routing) {
        this(host, bodies, endpoint, routing, null);
    }

    /** A request to another broker's API, which has its own way to name namespaces and its own parameters. */
    public Call(AdapterHost host, Bodies bodies, Endpoint endpoint, RoutingContext routing, @Nullable JsonApi api) {
        this.api = api;
        this.host = host;
        this.bodies = bodies;
        this.endpoint = endpoint;
        this.routing = routing;
        this.context = host.vertx().getOrCreateContext();
    }

    public void run() {
        request().pause();
        routing.response().closeHandler(closed -> disconnected.tryComplete());
        Future.succeededFuture()
                .compose(start -> needsLogin() ? login() : Future.succeededFuture())
                .compose(loggedIn -> {
                    query = Query.parse(request().query(), api == null ? endpoint.query() : null);
                    return endpoint.action().run(this).mapEmpty();
                })
                .onComplete((done, failure) -> finish(failure));
    }

    private boolean needsLogin() {
        boolean metrics = endpoint.path().equals(Endpoint.METRICS_PATH);
        return api != null
                || endpoint.needsLogin()
                || (metrics && BrokerAdmin.of(host).guardsMetrics());
    }

    private Future<Session> login() {
        String address = String.valueOf(request().remoteAddress());
        Client client = new Client(RestSettings.NAME, address, address);
        String header = request().getHeader(HttpHeaders.AUTHORIZATION);
        Future<Session> opened;
        if (header == null) {
            opened = open(client, null, null);
        } else if (header.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
            byte[] token = header.substring(BEARER.length()).strip().getBytes(UTF_8);
            opened = open(client, null, token);
        } else {
            opened = loginBasic(client, header);
        }
        return opened.map(open -> {
            open.onRevoked(this::revoked);
            open.onDrain(draining::tryComplete);
            open.setClientName(product(request().getHeader(HttpHeaders.USER_AGENT)));
            session = open;
            return open;
        });
    }

    private Future<Session> open(Client client, @Nullable String user, byte @Nullable [] password) {
        return api == null
                ? host.login(request(), client, user, password)
                : BrokerAdmin.of(host)
                        .login(api, request(), client, user, password)
                        .map(visitor -> {
                            usualNamespace = visitor.usualNamespace();
                            return visitor.session();
                        });
    }

    JsonApi.Visitor visitor() {
        return new JsonApi.Visitor(session(), usualNamespace);
    }

    /** The first word of a User-Agent, such as curl. Every browser's is Mozilla. */
    private static String product(@Nullable String agent) {
        int end = 0;
        while (agent != null && end < agent.length() && agent.charAt(end) != '/' && agent.charAt(end) != ' ') {
            end++;
        }
        return agent == null ? "" : agent.startsWith("Mozilla/") ? "browser" : agent.substring(0, end);
    }

    /** Ends a request that reads or waits. Any other runs to its end, since it may itself have revoked the right. */
    private void revoked(Refusal why) {
        if (endpoint.method().equals(HttpMethod.GET) || endpoint.path().endsWith("/receive")) {
            Problem.of(why).send(routing);
            disconnected.tryComplete();
        }
    }

    private Future<Session> loginBasic(Client client, String header) {
        byte[] pair = basicCredentials(header);
        for (int i = 0; i < pair.length; i++) {
            if (pair[i] == ':') {
                return open(client, new String(pair, 0, i, UTF_8), Arrays.copyOfRange(pair, i + 1, pair.length));
            }
        }
        throw Refusal.badLogin("the Authorization header must be Basic, with user:password in Base64, or Bearer");
    }

    /** Empty if the header is of another scheme or malformed. */
    private static byte[] basicCredentials(String header) {
        if (!header.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
            return new byte[0];
        }
        try {
            return Base64.getDecoder().decode(header.substring(BASIC.length()).strip());
        } catch (IllegalArgumentException malformed) {
            return new byte[0];
        }
    }

    private void finish(@Nullable Throwable failure) {
        if (upload != null) {
            upload.release();
        }
        if (session != null) {
            session.close();
        }
        if (api != null
                && failure instanceof Refusal refusal
                && !routing.response().ended()) {
            JsonApis.refuse(routing, api.refuse(refusal));
        } else if (failure != null) {
            Problem.of(failure).send(routing);
        }
    }

    /** That of the request's namespace, once it has logged in. */
    public AdapterHost host() {
        return session == null ? host : host.of(session);
    }

    public Session session() {
        return requireNonNull(session);
    }

    public AdminSession admin() {
        return AdminSession.of(session());
    }

    public RoutingContext routing() {
        return routing;
    }

    public HttpServerRequest request() {
        return routing.request();
    }

    public Query query() {
        return query;
    }

    public long nowMillis() {
        return session().loop().nowMillis();
    }

    public String path(String parameter) {
        return Percent.decodeText(endpoint.extract(parameter, request().path()), "the path");
    }

    public boolean hasPath(String parameter) {
        return endpoint.path().contains('{' + parameter + '}');
    }

    /** Completes if the client goes away before its answer is complete. */
    public Future<Void> disconnected() {
        return disconnected.future();
    }

    /** Completes if the node begins to send its clients away. A request that only waits should end then. */
    public Future<Void> draining() {
        return draining.future();
    }

    /** Refuses the request on a node that takes no clients. A new connection lets a load balancer choose another node. */
    public void requireTakingClients() {
        if (host.whyDraining() != null) {
            routing.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
            throw sentAway();
        }
    }

    Refusal sentAway() {
        return Refusal.unavailable(String.valueOf(host.whyDraining()));
    }

    public <T> Future<T> offLoop(Callable<T> work) {
        return context.executeBlocking(work, false);
    }

    public Future<byte[]> body(long maxBytes, String limitName) {
        upload = bodies.new Upload(this, maxBytes, limitName);
        return upload.read();
    }

    /** The body as a JSON object, whatever its content type. No body is an empty object. */
    public Future<Map<String, @Nullable Object>> document() {
        return body(MAX_DOCUMENT_BYTES, "the limit for this route")
                .map(bytes -> bytes.length == 0 ? new LinkedHashMap<>() : Json.object(Json.parse(bytes), "the body"));
    }

    /** Whether the body that was read had no bytes. */
    public boolean hadNoBody() {
        return request().bytesRead() == 0;
    }

    public Future<Void> json(int status, Object document) {
        return json(status, "application/json", document);
    }

    /** The JSON ends with a line break, so that a shell's prompt does not follow on the same line. */
    public Future<Void> json(int status, String contentType, Object document) {
        return answer(status, contentType, Piece.json("", document, "\n"));
    }

    private Future<Void> answer(int status, @Nullable String contentType, List<Piece> body) {
        byte[] first = body.get(0).bytes();
        if (session == null || (body.size() == 1 && first.length < Piece.LARGE_BYTES)) {
            Responses.end(routing, status, contentType, first);
        } else if (!routing.response().closed()) {
            HttpServerResponse response = Responses.begin(routing, status, contentType);
            if (body.size() == 1) {
                response.putHeader(HttpHeaders.CONTENT_LENGTH, Integer.toString(first.length));
            } else {
                response.setChunked(true);
            }
            ResponseOutput out = new ResponseOutput(response, session, () -> {});
            body.forEach(out::add);
            out.end();
            Responses.discardRestOfRequest(routing);
        }
        return Future.succeededFuture();
    }

    /** Answers with a message's body, and its envelope in headers. */
    public Future<Void> raw(Message message, Map<String, Object> delivery) {
        byte[] body =
                HeaderForm.deliver(host, message, delivery, request().response().headers());
        return answer(200, null, List.of(Piece.raw(body)));
    }

    /** Answers for items that fail one by one. The status is that of the first failure, for clients that read no more. */
    public Future<Void> batch(List<Future<Map<String, Object>>> items) {
        return Future.join(items).transform(all -> {
            List<Map<String, Object>> results = new ArrayList<>(items.size());
            Problem first = null;
            for (Future<Map<String, Object>> item : items) {
                Problem problem = item.failed() ? Problem.of(item.cause()) : null;
                results.add(problem == null ? item.result() : problem.document());
                first = first == null ? problem : first;
            }
            if (first == null) {
                return json(200, Map.of("results", results));
            }
            first.send(routing, Map.of("results", results));
            return Future.succeededFuture();
        });
    }

    public Future<Void> noContent() {
        Responses.end(routing, 204, null, new byte[0]);
        return Future.succeededFuture();
    }

    /** Answers with an object that has the result as its only field. */
    public Future<Void> field(String name, Future<?> result) {
        return result.compose(value -> json(200, Map.of(name, value)));
    }

    public Future<Void> noContentAfter(Future<?> work) {
        return work.compose(done -> noContent());
    }
}
