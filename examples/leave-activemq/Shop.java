import javax.jms.*;
import org.apache.activemq.ActiveMQConnectionFactory;

/** Its arguments are `order CUSTOMER SKU,SKU,...` or `pack`. */
public class Shop {
  public static void main(String[] args) throws JMSException {
    Connection connection =
        new ActiveMQConnectionFactory(System.getenv("BROKER_URL"))
            .createConnection(System.getenv("BROKER_USER"), System.getenv("BROKER_PASSWORD"));
    try {
      connection.start();
      Session session = connection.createSession(false, Session.CLIENT_ACKNOWLEDGE);
      Queue orders = session.createQueue("orders");
      if (args[0].equals("pack")) pack(session, orders);
      else order(session, orders, args[1], args[2].split(","));
    } finally {
      connection.close();
    }
  }

  static void order(Session session, Queue orders, String customer, String[] skus)
      throws JMSException {
    MessageProducer producer = session.createProducer(orders);
    for (String sku : skus) {
      MapMessage order = session.createMapMessage();
      order.setString("sku", sku);
      // One customer's orders stay in sequence. Different customers' are packed side by side.
      order.setStringProperty("JMSXGroupID", customer);
      producer.send(order);
    }
  }

  static void pack(Session session, Queue orders) throws JMSException {
    MessageConsumer consumer = session.createConsumer(orders);
    Message order;
    while ((order = consumer.receive()) != null) {
      try {
        System.out.println("Java packs " + ((MapMessage) order).getString("sku"));
        order.acknowledge();
      } catch (RuntimeException error) {
        error.printStackTrace();
        session.recover(); // The order is retried.
      }
    }
  }
}
