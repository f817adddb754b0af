import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { Client } from 'lastq';
import { Orders, type Order } from './orders';

const client = new Client({ url: process.env.LASTQ_URL! });
const orders = new Orders(new DynamoDBClient(), process.env.ORDERS_TABLE!, client);

export const place = (order: Order): Promise<void> => orders.place(order);
export const relay = (): Promise<void> => orders.relay();
