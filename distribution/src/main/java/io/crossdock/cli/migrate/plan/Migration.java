package io.crossdock.cli.migrate.plan;

import io.crossdock.api.Namespace;
import io.crossdock.api.Quantities;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.migrate.plan.Plan.Entry;
import io.crossdock.cli.migrate.plan.Transfer.Tally;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import io.vertx.core.Handler;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The steps of every migration, and the options that steer them: plan, ask, define, move, and compare. */
public final class Migration {
    private static final String DEFINITIONS = "/v1/definitions";

    @Option(names = "--dry-run", description = "Print the plan, and change nothing. It works without a broker here.")
    boolean dryRun;

    @Option(
            names = "--patience",
            paramLabel = "DURATION",
            description = "Give up on what has not moved for this long. Default: 30s")
    String patience = "30s";

    @Mixin
    Verb.Consent consent = new Verb.Consent();

    @Mixin
    Verb verb = new Verb();

    /** The reader fills in the plan, and changes nothing on either side. */
    public int run(Shell shell, Handler<Plan> reader) throws IOException {
        Duration waiting = Quantities.parseDuration(patience);
        Dialog here = verb.open(shell).in(Namespace.DEFAULT);
        Doc export = export(here);
        Plan plan = new Plan(
                Objects.requireNonNullElse(verb.namespace(shell), Namespace.DEFAULT),
                !export.child(Plan.USERS).fields().isEmpty() || export.flag("loginsRequired"));
        reader.handle(plan);
        new Reconciliation(plan, export).run();
        boolean locksOut = !plan.loginsOn
                && plan.entries.stream().anyMatch(Migration::isUser)
                && plan.entries.stream().noneMatch(Migration::administers);
        if (!plan.loginsOn && plan.entries.stream().anyMatch(Migration::isUser) && export.has("loginsRequired")) {
            plan.differs("these users turn logins on here, for every protocol"
                    + (locksOut ? ", so the broker first needs CROSSDOCK_ADMIN_PASSWORD" : ""));
        }
        plan.print(shell, verb.json);
        if (dryRun) {
            return Exit.OK.code();
        } else if (locksOut) {
            throw Failure.usage(
                    "nothing was changed, since nobody could manage the broker afterwards; start it with CROSSDOCK_ADMIN_PASSWORD");
        }
        consent.ask(shell, "carry out this plan");
        // Users that turn logins on come last, since this command has no login to go on with.
        Predicate<Entry> early = entry -> plan.loginsOn || !isUser(entry);
        if (!define(here, plan.document(early))) {
            throw new Failure(Exit.FAILED, "no message was moved; mend what was refused, and run this again");
        }
        List<Tally> tallies = plan.transfers.stream()
                .flatMap(transfer -> transfer.run(here, waiting).stream())
                .toList();
        boolean whole = define(here, plan.document(early.negate()))
                && tallies.stream().allMatch(tally -> tally.problem().isEmpty());
        report(here, tallies);
        shell.note(
                whole
                        ? "the migration is complete"
                        : "the migration is not complete; running it again goes on from here");
        return (whole ? Exit.OK : Exit.FAILED).code();
    }

    /** All definitions, with the users that an export leaves out. It is empty if a dry run finds no broker. */
    private Doc export(Dialog here) {
        try {
            Map<String, Object> all = new LinkedHashMap<>(here.get(DEFINITIONS).fields());
            Map<String, Object> users = new LinkedHashMap<>();
            here.pages("/v1/users?", Plan.USERS, Long.MAX_VALUE)
                    .forEach(user -> users.put(user.text("name"), user.fields()));
            all.put(Plan.USERS, users);
            all.put("loginsRequired", here.get("/v1/self").flag("loginsRequired"));
            return new Doc(all);
        } catch (Failure failure) {
            if (!dryRun || failure.exit() != Exit.UNREACHABLE) {
                throw failure;
            }
            here.shell().note("no Crossdock answers, so this is the plan for an empty one");
            return new Doc(Map.of());
        }
    }

    private static boolean isUser(Entry entry) {
        return entry.section().equals(Plan.USERS);
    }

    private static boolean administers(Entry entry) {
        Doc user = new Doc(entry.fields());
        return isUser(entry)
                && user.text("namespace").equals(Namespace.DEFAULT)
                && user.list("roles").contains(RoleSpec.ADMIN)
                && (user.has("password") || user.has("passwordHash"));
    }

    /** Returns whether all was defined. */
    private static boolean define(Dialog here, Map<String, Object> document) {
        List<?> refused = document.isEmpty()
                ? List.of()
                : here.send("POST", DEFINITIONS, document).list("refused");
        refused.forEach(why -> here.shell().note("refused: " + why));
        return refused.isEmpty();
    }

    private static void report(Dialog here, List<Tally> tallies) {
        List<Doc> rows = tallies.stream()
                .map(tally -> new Doc(new TreeMap<>(Map.of(
                        "what", tally.what(),
                        "thereBefore", tally.thereBefore(),
                        "brought", tally.brought(),
                        "thereNow", tally.thereNow(),
                        "hereNow", tally.hereNow(),
                        "result", tally.problem().isEmpty() ? "ok" : tally.problem()))))
                .toList();
        here.list(
                rows,
                "there was no message to move",
                new Table("WHAT", "THERE BEFORE", "BROUGHT", "THERE NOW", "HERE NOW", "RESULT"),
                row -> row.cells("what", "thereBefore", "brought", "thereNow", "hereNow", "result"));
    }
}
