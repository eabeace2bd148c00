package io.crossdock.rest.http;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Values;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.JsonApi;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.Percent;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Carries requests to the APIs that other adapters serve, with the same logins and limits as our own. */
public final class JsonApis {
    private static final int MAX_BODY_BYTES = 16 << 20;

    private JsonApis() {}

    /** Its handler passes on any request that is for none of them. */
    public static Handler<RoutingContext> handler(AdapterHost host, Bodies bodies) {
        List<JsonApi> apis = BrokerAdmin.of(host).jsonApis();
        return context -> {
            HttpServerRequest request = context.request();
            for (JsonApi api : apis) {
                if (String.valueOf(request.path()).startsWith(api.prefix())) {
                    Endpoint endpoint = new Endpoint(request.method(), api.prefix(), List.of(), call -> run(api, call));
                    new Call(host, bodies, endpoint, context, api).run();
                    return;
                }
            }
            context.next();
        };
    }

    private static Future<?> run(JsonApi api, Call call) {
        HttpServerRequest request = call.request();
        List<String> path = Stream.of(
                        request.path().substring(api.prefix().length()).split("/", -1))
                .map(segment -> Percent.decodeText(segment, "the path"))
                .toList();
        return call.body(MAX_BODY_BYTES, "the limit for this route")
                .<Map<String, ?>>compose(bytes -> bytes.length == 0
                        ? Future.succeededFuture(Map.of())
                        : call.offLoop(() -> Json.object(Json.parse(bytes), "the body")))
                .compose(body -> api.answer(new JsonApi.Request(
                        call.visitor(),
                        request.method().name(),
                        path,
                        call.query().values(),
                        body)))
                .compose(answer -> {
                    answer.headers().forEach(request.response()::putHeader);
                    Object document = answer.document();
                    if (document != null) {
                        return call.json(answer.status(), document);
                    }
                    Responses.end(call.routing(), answer.status(), null, new byte[0]);
                    return Futures.done();
                });
    }

    static void refuse(RoutingContext context, JsonApi.Answer answer) {
        answer.headers().forEach(context.response()::putHeader);
        Responses.end(context, answer.status(), "application/json", Values.json(answer.document()));
    }
}
