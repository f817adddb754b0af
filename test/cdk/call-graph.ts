import { join } from 'node:path';
import ts from 'typescript';

const ROOT = join(__dirname, '..', '..');

const ACTION_OF_METHOD = {
  'Table.get': 'GetItem',
  'Table.getMany': 'BatchGetItem',
  'Table.page': 'Query',
  'Table.pages': 'Query',
  'Table.put': 'PutItem',
  'Table.update': 'UpdateItem',
  'Table.delete': 'DeleteItem',
  'SqsQueue.send': 'SendMessage',
  'SqsQueue.receive': 'ReceiveMessage',
  'SqsQueue.delete': 'DeleteMessage',
  'SqsQueue.hide': 'ChangeMessageVisibility',
  'SqsQueue.depth': 'GetQueueAttributes',
  'SqsQueue.sendWhileInOrder': 'SendMessage',
  'QueueLine.depth': 'GetQueueAttributes',
  'QueueLine.send': 'SendMessage',
  'QueueLine.sendWhileInOrder': 'SendMessage',
  'BandedQueue.receiveFrom': 'ReceiveMessage',
};

/** `objects` stands for the uploads in the files of `ON_UPLOADS`, and elsewhere for the queues' copies. */
const CALLS_OF_BUCKET_METHOD = {
  'Bucket.uploadLink': ['objects PutObject'],
  'Bucket.delete': ['objects DeleteObject'],
  'Bucket.copy': ['uploads GetObject', 'bodies PutObject', 'bucket ListBucket'],
  ...Object.fromEntries(
    ['downloadLink', 'sizeOf', 'read'].map((name) => [
      `Bucket.${name}`,
      ['objects GetObject', 'bucket ListBucket'],
    ]),
  ),
};

const ON_UPLOADS = /bodies\/upload\.ts$|sending\/large-bodies\.ts$/;
const ON_SETTINGS = /broker\/direct-settings\.ts$/;

/** By the text of what a method is called on. */
const STORE_OF_RECEIVER = [
  [/^this\.table$/, 'definitions'],
  [/\bregistry$/, 'connections'],
  [/\bvalues$/, 'values'],
  [/\btransactions$/, 'transactions'],
  [/watchdogQueueUrl/, 'watchdog'],
  [/scheduleQueueUrl/, 'schedule'],
  [/^(sqs|line)$|^sqsQueueOf\(/, 'queues'],
];

/** Classes of which only the methods that are named count. Of any other, all do. */
const SHARED_CLASSES = ['Table', 'SqsQueue', 'BandedQueue', 'Bucket', 'Definitions'];

/** Each method of these is a call to AWS. */
const AWS_METHOD = /^(Table|SqsQueue|QueueLine|BandedQueue|Bucket)\./;

function callsOf(use, method) {
  if (method in CALLS_OF_BUCKET_METHOD) {
    const objects = ON_UPLOADS.test(use.getSourceFile().fileName) ? 'uploads' : 'bodies';
    return CALLS_OF_BUCKET_METHOD[method].map((call) => call.replace('objects', objects));
  }
  const action = ACTION_OF_METHOD[method];
  const receiver = use.parent.expression?.getText();
  const store = ON_SETTINGS.test(use.getSourceFile().fileName)
    ? 'settings'
    : STORE_OF_RECEIVER.find(([pattern]) => pattern.test(receiver))?.[1];
  if (!action || !store) throw new Error(`Which permission does ${use.parent.getText()} need?`);
  return [`${store} ${action}`];
}

function holdsCode(declaration) {
  if (ts.isClassDeclaration(declaration)) return !SHARED_CLASSES.includes(declaration.name.text);
  if (ts.isVariableDeclaration(declaration))
    return ts.isSourceFile(declaration.parent.parent.parent);
  if (ts.isMethodSignature(declaration)) return declaration.parent.name?.text === 'QueueLine';
  return ts.isFunctionDeclaration(declaration) || ts.isMethodDeclaration(declaration);
}

/** The project's own files are enough, and the types of its packages would take seconds to read. */
function compile(files) {
  const options = { module: ts.ModuleKind.Preserve, lib: ['lib.es2023.d.ts'], types: [] };
  const host = ts.createCompilerHost(options);
  host.fileExists = (path) =>
    !path.startsWith(join(ROOT, 'node_modules')) && ts.sys.fileExists(path);
  return ts.createProgram(
    files.map((file) => join(ROOT, file)),
    options,
    host,
  );
}

/**
 * The calls to AWS that each file can reach by any branch, as `<store> <action>`. A rehearsal sees
 * only the branches that it takes, and a permission missing on another would fail first on AWS.
 * `idle` names, by file, the functions that it reaches only with nothing for them to do.
 */
export function reachableCalls(
  files: string[],
  idle: Record<string, string[]>,
): Record<string, string[]> {
  const program = compile(files);
  const checker = program.getTypeChecker();

  function declarationOf(name) {
    const symbol = ts.isShorthandPropertyAssignment(name.parent)
      ? checker.getShorthandAssignmentValueSymbol(name.parent)
      : checker.getSymbolAtLocation(name);
    const isImported = symbol?.flags & ts.SymbolFlags.Alias;
    const target = isImported ? checker.getAliasedSymbol(symbol) : symbol;
    // A method that comes through `Pick` has no value declaration of its own.
    const declaration = target?.valueDeclaration ?? target?.declarations?.[0];
    return declaration?.getSourceFile().isDeclarationFile ? undefined : declaration;
  }

  function callsFrom(file) {
    const calls = new Set();
    const reached = new Set([program.getSourceFile(join(ROOT, file))]);
    function visit(node) {
      if (ts.isImportDeclaration(node) || ts.isTypeNode(node)) return;
      const command = ts.isNewExpression(node) && node.expression.getText().match(/^(\w+)Command$/);
      if (command) calls.add(`queues ${command[1]}`);
      const declaration = ts.isIdentifier(node) && declarationOf(node);
      if (declaration && holdsCode(declaration)) {
        const method = `${declaration.parent.name?.text}.${declaration.name.getText()}`;
        if (AWS_METHOD.test(method)) callsOf(node, method).forEach((call) => calls.add(call));
        else if (!idle[file]?.includes(declaration.name.getText())) reached.add(declaration);
      }
      ts.forEachChild(node, visit);
    }
    // A set's iterator also visits what is added meanwhile.
    for (const declaration of reached) visit(declaration);
    return [...calls].sort();
  }

  return Object.fromEntries(files.map((file) => [file, callsFrom(file)]));
}
