import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.solr.client.solrj.SolrClient;
import org.apache.solr.client.solrj.SolrQuery;
import org.apache.solr.client.solrj.request.CollectionAdminRequest;
import org.apache.solr.common.SolrInputDocument;
import org.apache.solr.embedded.JettyConfig;
import org.apache.solr.embedded.JettySolrRunner;

/** Starts a SolrCloud node in this folder, creates the collection that the argument names, and finds a document in it. */
public class UseSolr {
  /** As in Solr's own solr.xml, system properties choose the credentials and the ACLs. */
  static final String SOLR_XML = """
      <solr><solrcloud>
        <str name="host">127.0.0.1</str>
        <str name="hostContext">solr</str>
        <int name="hostPort">${hostPort:8983}</int>
        <str name="zkACLProvider">${zkACLProvider:}</str>
        <str name="zkCredentialsProvider">${zkCredentialsProvider:}</str>
        <str name="zkCredentialsInjector">${zkCredentialsInjector:}</str>
      </solrcloud></solr>""";
  static final String CONFIG = """
      <config>
        <luceneMatchVersion>LATEST</luceneMatchVersion>
        <updateHandler><updateLog/></updateHandler>
        <requestHandler name="/select" class="solr.SearchHandler"/>
      </config>""";
  static final String SCHEMA = """
      <schema name="test" version="1.7">
        <fieldType name="string" class="solr.StrField"/>
        <fieldType name="long" class="solr.LongPointField"/>
        <field name="id" type="string"/>
        <field name="_version_" type="long"/>
        <uniqueKey>id</uniqueKey>
      </schema>""";

  public static void main(String[] args) {
    try {
      System.out.println("Found " + indexAndSearch(args[0]));
      System.exit(0);
    } catch (Exception error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  static long indexAndSearch(String name) throws Exception {
    Path home = Files.createDirectories(Path.of(name, "home").toAbsolutePath());
    Path config = Files.createDirectories(Path.of(name, "config"));
    Files.writeString(home.resolve("solr.xml"), SOLR_XML);
    Files.writeString(config.resolve("solrconfig.xml"), CONFIG);
    Files.writeString(config.resolve("schema.xml"), SCHEMA);
    JettySolrRunner node = new JettySolrRunner(home.toString(), new Properties(), JettyConfig.builder().build());
    node.start();
    node.getCoreContainer().getConfigSetService().uploadConfig(name, config, true);
    SolrClient client = node.newClient();
    CollectionAdminRequest.createCollection(name, name, 1, 1).process(client);
    client.add(name, new SolrInputDocument("id", "one"));
    client.commit(name);
    long found = client.query(name, new SolrQuery("id:one")).getResults().getNumFound();
    node.stop();
    return found;
  }
}
