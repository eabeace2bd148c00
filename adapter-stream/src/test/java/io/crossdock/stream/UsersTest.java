package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static org.apache.kafka.common.acl.AclOperation.ALL;
import static org.apache.kafka.common.acl.AclOperation.ALTER;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Settings;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.RoleSpec;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConfigResourcesOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.SecurityDisabledException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** ACLs, SCRAM credentials and quotas, with the stock clients. */
class UsersTest {
    private static final ResourcePattern ORDERS =
            new ResourcePattern(ResourceType.TOPIC, "orders.", PatternType.PREFIXED);
    private static final ResourcePattern GROUP = new ResourcePattern(ResourceType.GROUP, "g", PatternType.LITERAL);

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private Admin root;

    @BeforeEach
    void defineUsers() throws Exception {
        kafka.createTopic("orders.eu", 1);
        kafka.createTopic("secret", 1);
        assertThatThrownBy(() -> kafka.admin()
                        .describeAcls(AclBindingFilter.ANY)
                        .values()
                        .get())
                .hasCauseInstanceOf(SecurityDisabledException.class);
        kafka.admin().close();
        kafka.broker.call(session -> AdminSession.of(session)
                .users()
                .define(UserSpec.of("root", "admin"), new Users.Password("secret", false)));
        root = kafka.adminWith(login("PLAIN", "root", "secret"));
        setCredential(ScramMechanism.SCRAM_SHA_256, "secret");
    }

    private void setCredential(ScramMechanism mechanism, String password) throws Exception {
        root.alterUserScramCredentials(List.of(
                        new UserScramCredentialUpsertion("ann", new ScramCredentialInfo(mechanism, 4_096), password)))
                .all()
                .get();
    }

    private static String[] login(String mechanism, String user, String password, String... more) {
        String module = mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
        String jaas = "org.apache.kafka.common.security.%s required username=\"%s\" password=\"%s\";"
                .formatted(module, user, password);
        return Stream.concat(
                        Stream.of(
                                "security.protocol=SASL_PLAINTEXT",
                                "sasl.mechanism=" + mechanism,
                                "sasl.jaas.config=" + jaas),
                        Stream.of(more))
                .toArray(String[]::new);
    }

    private static String[] ann(String... more) {
        return login("SCRAM-SHA-256", "ann", "secret", more);
    }

    private static AclBinding allow(ResourcePattern resource, AclOperation operation) {
        return new AclBinding(resource, new AccessControlEntry("User:ann", "*", operation, AclPermissionType.ALLOW));
    }

    private Collection<AclBinding> acls() throws Exception {
        return root.describeAcls(AclBindingFilter.ANY).values().get();
    }

    @Test
    void aclsGrantAndDenyWhatTheySayAndNoMore() throws Exception {
        root.createTopics(List.of(new NewTopic("orders.us", 1, (short) 1)))
                .all()
                .get();
        List<AclBinding> asked = List.of(
                allow(ORDERS, WRITE),
                allow(ORDERS, CREATE),
                allow(ORDERS, DESCRIBE),
                allow(ORDERS, READ),
                allow(GROUP, ALL),
                new AclBinding(
                        new ResourcePattern(ResourceType.TOPIC, "orders.us", PatternType.LITERAL),
                        new AccessControlEntry("User:ann", "*", WRITE, AclPermissionType.DENY)));
        root.createAcls(asked).all().get();
        assertThat(acls()).containsExactlyInAnyOrderElementsOf(asked);

        var producer = kafka.producer(ann("enable.idempotence=false"));
        send(producer, "orders.eu", "a");
        assertThatThrownBy(() -> send(producer, "orders.us", "a"))
                .hasCauseInstanceOf(TopicAuthorizationException.class);
        Admin own = kafka.adminWith(ann());
        assertThatThrownBy(() -> own.deleteTopics(List.of("orders.eu")).all().get())
                .hasCauseInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(() -> producer.partitionsFor("secret")).isInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(() ->
                        own.describeTopics(List.of("secret")).allTopicNames().get())
                .hasCauseInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(() -> own.describeConfigs(List.of(new ConfigResource(ConfigResource.Type.TOPIC, "secret")))
                        .all()
                        .get())
                .hasCauseInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(
                        () -> own.createAcls(List.of(allow(ORDERS, ALL))).all().get())
                .hasCauseInstanceOf(ClusterAuthorizationException.class);
        var member = kafka.consumer(ann("group.id=g", "group.protocol=consumer"));
        member.subscribe(new SubscriptionPattern("orders.eu|secret"));
        assertThat(KafkaFixture.values(member, 1)).containsExactly("a");
        assertThat(member.assignment()).containsExactly(new TopicPartition("orders.eu", 0));
        var outsider = kafka.shareConsumer(ann("group.id=other"));

        assertThatThrownBy(() -> share(outsider)).isInstanceOf(GroupAuthorizationException.class);

        assertThat(root.deleteAcls(List.of(AclBindingFilter.ANY)).all().get())
                .containsExactlyInAnyOrderElementsOf(asked);
        assertThat(acls()).isEmpty();
        assertThatThrownBy(() -> send(kafka.producer(ann()), "orders.eu", "b"))
                .hasRootCauseInstanceOf(TopicAuthorizationException.class);
    }

    @Test
    void whatARoleCannotSayIsRefusedAndOtherRolesAreOnlyShown() throws Exception {
        for (AclBinding inexact : List.of(
                allow(ORDERS, DESCRIBE),
                allow(ORDERS, DELETE),
                allow(new ResourcePattern(ResourceType.GROUP, "a*", PatternType.LITERAL), READ),
                allow(new ResourcePattern(ResourceType.CLUSTER, "kafka-cluster", PatternType.LITERAL), ALTER),
                new AclBinding(ORDERS, new AccessControlEntry("User:ann", "10.0.0.1", READ, AclPermissionType.ALLOW)),
                new AclBinding(ORDERS, new AccessControlEntry("User:*", "*", READ, AclPermissionType.ALLOW)),
                new AclBinding(ORDERS, new AccessControlEntry("User:root", "*", READ, AclPermissionType.DENY)))) {
            assertThatThrownBy(() -> root.createAcls(List.of(inexact)).all().get())
                    .hasCauseInstanceOf(InvalidRequestException.class);
        }
        assertThat(acls()).isEmpty();

        kafka.broker.call(session -> {
            Users users = AdminSession.of(session).users();
            return users.defineRole(new RoleSpec(
                            "readers",
                            List.of(),
                            List.of("log://orders.*", "queue://q"),
                            List.of(),
                            UserSpec.Source.API))
                    .compose(defined -> users.define(UserSpec.of("ann", "readers"), null));
        });
        assertThat(acls())
                .containsExactlyInAnyOrder(allow(ORDERS, READ), allow(ORDERS, DESCRIBE), allow(ORDERS, CREATE));
        assertThatThrownBy(() ->
                        root.deleteAcls(List.of(AclBindingFilter.ANY)).all().get())
                .hasMessageContaining("change that role");
    }

    @Test
    void readAndWriteNeitherCreateATopicNorDeleteAGroup() throws Exception {
        root.createAcls(List.of(allow(ORDERS, READ), allow(ORDERS, WRITE), allow(GROUP, READ)))
                .all()
                .get();
        assertThat(acls()).doesNotContain(allow(ORDERS, CREATE));
        Admin own = kafka.adminWith(ann());
        own.alterConsumerGroupOffsets("g", Map.of(new TopicPartition("orders.eu", 0), new OffsetAndMetadata(0)))
                .all()
                .get();

        assertThat(kafka.consumer(ann()).partitionsFor("orders.new")).isEmpty();
        assertThatThrownBy(() -> own.deleteConsumerGroups(List.of("g")).all().get())
                .hasCauseInstanceOf(GroupAuthorizationException.class);

        root.createAcls(List.of(allow(GROUP, ALL), allow(ORDERS, CREATE))).all().get();
        own.deleteConsumerGroups(List.of("g")).all().get();
        assertThat(kafka.consumer(ann()).partitionsFor("orders.new")).hasSize(1);

        root.deleteAcls(List.of(allow(ORDERS, CREATE).toFilter())).all().get();
        assertThat(acls()).contains(allow(ORDERS, WRITE)).doesNotContain(allow(ORDERS, CREATE));
        assertThat(kafka.consumer(ann()).partitionsFor("orders.later")).isEmpty();
    }

    @Test
    void aShareGroupOfTwoUsersOutlivesTheRightsOfItsFirst() throws Exception {
        root.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(
                        "bob", new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4_096), "secret")))
                .all()
                .get();
        var ofBob = new AccessControlEntry("User:bob", "*", READ, AclPermissionType.ALLOW);
        root.createAcls(List.of(
                        allow(ORDERS, READ),
                        allow(GROUP, READ),
                        new AclBinding(ORDERS, ofBob),
                        new AclBinding(GROUP, ofBob)))
                .all()
                .get();
        shareFromEarliest(root);
        var producer = kafka.producer(login("PLAIN", "root", "secret"));
        send(producer, "orders.eu", "a");
        var first = kafka.shareConsumer(ann("group.id=g"));
        assertThat(share(first)).containsExactly("a");
        first.commitSync();
        first.close();

        root.deleteAcls(List.of(
                        allow(ORDERS, READ).toFilter(), allow(GROUP, READ).toFilter()))
                .all()
                .get();
        send(producer, "orders.eu", "b");

        assertThat(share(kafka.shareConsumer(login("SCRAM-SHA-256", "bob", "secret", "group.id=g"))))
                .containsExactly("b");
    }

    private static void shareFromEarliest(Admin admin) throws Exception {
        var change =
                new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
        admin.incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.GROUP, "g"), List.of(change)))
                .all()
                .get();
    }

    private static List<String> share(KafkaShareConsumer<String, String> member) {
        member.subscribe(List.of("orders.eu"));
        List<String> values = new ArrayList<>();
        KafkaFixture.until(() -> {
            member.poll(Duration.ofMillis(20)).forEach(record -> values.add(record.value()));
            return !values.isEmpty();
        });
        return values;
    }

    @Test
    void theAdministratorOfANamespaceSeesAndChangesOnlyItsOwnUsers() throws Exception {
        root.createAcls(List.of(allow(ORDERS, ALL))).all().get();
        var quota = List.of(new ClientQuotaAlteration(
                new ClientQuotaEntity(Map.of("user", "ann")),
                List.of(new ClientQuotaAlteration.Op("producer_byte_rate", 1e6))));
        root.alterClientQuotas(quota).all().get();
        kafka.broker.call(session -> AdminSession.of(session).namespaces().define("shop", Settings.NONE));
        kafka.broker.call(session -> AdminSession.of(session)
                .users()
                .define(
                        UserSpec.of("boss", "admin").withNamespaces("shop", Map.of()),
                        new Users.Password("secret", false)));
        Admin boss = kafka.adminWith(login("PLAIN", "boss", "secret"));
        var credential = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4_096);

        assertThat(boss.describeAcls(AclBindingFilter.ANY).values().get()).isEmpty();
        assertThat(boss.deleteAcls(List.of(AclBindingFilter.ANY)).all().get()).isEmpty();
        assertThat(boss.describeClientQuotas(ClientQuotaFilter.all()).entities().get())
                .isEmpty();
        assertThat(boss.describeUserScramCredentials().users().get()).containsExactly("boss");
        assertThatThrownBy(
                        () -> boss.createAcls(List.of(allow(GROUP, READ))).all().get())
                .hasCauseInstanceOf(InvalidRequestException.class);
        assertThatThrownBy(() -> boss.alterClientQuotas(quota).all().get())
                .hasCauseInstanceOf(InvalidRequestException.class);
        assertThatThrownBy(() -> boss.alterUserScramCredentials(
                                List.of(new UserScramCredentialUpsertion("ann", credential, "stolen")))
                        .all()
                        .get())
                .hasCauseInstanceOf(ClusterAuthorizationException.class);

        boss.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion("bob", credential, "secret")))
                .all()
                .get();
        var entry = new AccessControlEntry("User:bob", "*", ALL, AclPermissionType.ALLOW);
        List<AclBinding> ofBob = List.of(new AclBinding(ORDERS, entry), new AclBinding(GROUP, entry));
        assertThatThrownBy(() -> root.createAcls(ofBob).all().get()).hasMessageContaining("belongs to the namespace");
        boss.createAcls(ofBob).all().get();
        assertThat(acls()).containsExactly(allow(ORDERS, ALL));

        send(kafka.producer(ann()), "orders.eu", "of default");
        send(kafka.producer(login("SCRAM-SHA-256", "bob", "secret")), "orders.eu", "of shop");
        shareFromEarliest(boss);
        assertThat(share(kafka.shareConsumer(login("SCRAM-SHA-256", "bob", "secret", "group.id=g"))))
                .containsExactly("of shop");
        var member = kafka.consumer(login("PLAIN", "boss", "secret", "group.id=members", "group.protocol=consumer"));
        member.subscribe(new SubscriptionPattern(".*"));
        assertThat(KafkaFixture.values(member, 1)).containsExactly("of shop");
        assertThat(boss.listGroups().all().get())
                .extracting(GroupListing::groupId)
                .containsExactlyInAnyOrder("g", "members");
        assertThat(root.listGroups().all().get()).isEmpty();
        assertThat(root.listConfigResources(Set.of(ConfigResource.Type.GROUP), new ListConfigResourcesOptions())
                        .all()
                        .get())
                .isEmpty();
    }

    @Test
    void aPasswordThatIsSetEndsEveryEarlierCredential() throws Exception {
        setCredential(ScramMechanism.SCRAM_SHA_512, "another");

        kafka.broker.call(session ->
                AdminSession.of(session).users().define(UserSpec.of("ann"), new Users.Password("secret", false)));

        assertThatThrownBy(() -> kafka.adminWith(login("SCRAM-SHA-512", "ann", "another"))
                        .listTopics()
                        .names()
                        .get())
                .hasCauseInstanceOf(SaslAuthenticationException.class);
    }

    @Test
    void eachScramCredentialLogsInUntilItIsDeleted() throws Exception {
        setCredential(ScramMechanism.SCRAM_SHA_512, "another");
        kafka.restart();
        assertThat(root.describeUserScramCredentials(List.of("ann"))
                        .all()
                        .get()
                        .get("ann")
                        .credentialInfos())
                .hasSize(2);
        for (String[] right :
                List.of(ann(), login("SCRAM-SHA-512", "ann", "another"), login("PLAIN", "ann", "another"))) {
            assertThat(kafka.adminWith(right).listTopics().names().get()).isEmpty();
        }

        root.alterUserScramCredentials(List.of(new UserScramCredentialDeletion("ann", ScramMechanism.SCRAM_SHA_256)))
                .all()
                .get();

        for (String[] wrong : List.of(ann(), login("PLAIN", "ann", "secret"))) {
            assertThatThrownBy(() -> kafka.adminWith(wrong).listTopics().names().get())
                    .hasCauseInstanceOf(SaslAuthenticationException.class);
        }
    }

    @Test
    void aUserOverItsQuotaIsThrottled() throws Exception {
        root.createAcls(List.of(allow(ORDERS, ALL))).all().get();
        ClientQuotaEntity ann = new ClientQuotaEntity(Map.of("user", "ann"));
        var rates = List.of(
                new ClientQuotaAlteration.Op("producer_byte_rate", 10_000.0),
                new ClientQuotaAlteration.Op("consumer_byte_rate", 10_000.0));
        root.alterClientQuotas(List.of(new ClientQuotaAlteration(ann, rates)))
                .all()
                .get();
        assertThat(root.describeClientQuotas(ClientQuotaFilter.all()).entities().get())
                .isEqualTo(Map.of(ann, Map.of("producer_byte_rate", 10_000.0, "consumer_byte_rate", 10_000.0)));
        assertThatThrownBy(() -> root.alterClientQuotas(List.of(
                                new ClientQuotaAlteration(new ClientQuotaEntity(Map.of("client-id", "c")), rates)))
                        .all()
                        .get())
                .hasCauseInstanceOf(InvalidRequestException.class);

        var producer = kafka.producer(ann());
        send(producer, "orders.eu", "x".repeat(15_000));
        send(producer, "orders.eu", "after the pause");
        var consumer = kafka.reader("orders.eu", ann());
        KafkaFixture.take(consumer, 2);

        assertThat(metric(producer.metrics(), "produce-throttle-time-max")).isGreaterThanOrEqualTo(500);
        assertThat(metric(consumer.metrics(), "fetch-throttle-time-max")).isGreaterThanOrEqualTo(400);
    }

    private static double metric(Map<MetricName, ? extends Metric> all, String name) {
        return (Double) all.values().stream()
                .filter(metric -> metric.metricName().name().equals(name))
                .findAny()
                .orElseThrow()
                .metricValue();
    }
}
