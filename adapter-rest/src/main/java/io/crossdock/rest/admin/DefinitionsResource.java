package io.crossdock.rest.admin;

import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Exports and imports all definitions as one document, whose shape is that of the configuration file's sections. */
public final class DefinitionsResource {
    private static final int MAX_DOCUMENT_BYTES = 16 << 20;

    private DefinitionsResource() {}

    public static Future<?> export(Call call) {
        call.admin().users().checkAdmin();
        Map<String, Object> document = new LinkedHashMap<>();
        Future<?> done = Future.succeededFuture();
        for (Section section : BrokerAdmin.of(call.host()).sections()) {
            done = done.compose(earlier -> section.export(call.session()))
                    .onSuccess(entries -> document.put(section.key(), entries));
        }
        return done.compose(all -> call.json(200, document));
    }

    /** A mistake in the document changes nothing. What the broker then refuses is listed, and the rest is defined. */
    public static Future<?> load(Call call) {
        call.admin().users().checkAdmin();
        List<Section> sections = BrokerAdmin.of(call.host()).sections();
        return call.body(MAX_DOCUMENT_BYTES, "the limit for this route")
                .compose(bytes -> call.offLoop(() -> check(Json.object(Json.parse(bytes), "the body"), sections)))
                .compose(checked -> define(call, checked));
    }

    private static Map<Section, Map<String, Map<String, ?>>> check(Map<String, ?> document, List<Section> sections) {
        Fields.refuseUnknown(document, sections.stream().map(Section::key).toList(), List.of());
        Map<Section, Map<String, Map<String, ?>>> checked = new LinkedHashMap<>();
        for (Section section : sections) {
            Map<String, Map<String, ?>> entries = new LinkedHashMap<>();
            Object given = document.get(section.key());
            Json.object(given == null ? Map.of() : given, section.key())
                    .forEach((name, value) ->
                            entries.put(name, Fields.within(section.key() + " " + Text.quote(name), () -> {
                                Map<String, ?> fields = Json.object(value == null ? Map.of() : value, "it");
                                section.check(name, fields);
                                return fields;
                            })));
            checked.put(section, entries);
        }
        return checked;
    }

    /** Uses a session of its own, which keeps its rights if the document turns logins on. */
    private static Future<Void> define(Call call, Map<Section, Map<String, Map<String, ?>>> checked) {
        Session session =
                call.host().actAs(call.session().principal(), call.session().client());
        Map<String, Integer> defined = new LinkedHashMap<>();
        List<String> refused = new ArrayList<>();
        Future<?> done = Future.succeededFuture();
        for (Map.Entry<Section, Map<String, Map<String, ?>>> each : checked.entrySet()) {
            Section section = each.getKey();
            // Administrators with a password come first, since the first user must be one.
            for (boolean first : List.of(true, false)) {
                done = done.compose(earlier -> Future.join(each.getValue().entrySet().stream()
                                .filter(entry ->
                                        first == (section == AccountSection.USERS && isAdminWithPassword(entry)))
                                .map(entry -> section.defineNamed(session, entry.getKey(), entry.getValue())
                                        .onSuccess(one -> defined.merge(section.key(), 1, Integer::sum))
                                        .onFailure(failure -> refused.add(
                                                Refusal.from(failure).detail())))
                                .toList())
                        .otherwiseEmpty());
            }
        }
        return done.eventually(session::close)
                .compose(all -> call.json(200, new TreeMap<>(Map.of("defined", defined, "refused", refused))));
    }

    private static boolean isAdminWithPassword(Map.Entry<String, Map<String, ?>> user) {
        return UserResource.user(user.getKey(), user.getValue(), UserSpec.Source.API)
                        .isAdmin()
                && UserResource.password(user.getValue()) != null;
    }
}
