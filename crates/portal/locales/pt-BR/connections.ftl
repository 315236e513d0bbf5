## Inbound connections

connections = Conexões
connections-lead = O caminho inverso: endereços para onde os seus sistemas nos enviam avisos assinados.
no-connections = Nenhuma conexão de entrada ainda
no-connections-help = Cada uma dá a um sistema seu uma URL e um segredo para enviar JSON a { $brand }.
new-connection = Nova conexão
create-connection = Criar conexão
how-to-sign = Como assinar
how-to-sign-lead = Defina <code>CONNECTION_URL</code> e <code>CONNECTION_SECRET</code> no ambiente, e este código envia um aviso.
how-to-sign-timestamped = Envie o JSON por POST com o cabeçalho <code>{ $header }: t=&lt;unix&gt;,v1=&lt;hex&gt;</code>, em que <code>v1</code> é o HMAC-SHA256 de <code>&lt;t&gt;.&lt;corpo&gt;</code>, com o segredo como chave.
how-to-sign-standard = Envie o JSON por POST, assinado conforme o Standard Webhooks, com os cabeçalhos <code>{ $id }</code>, <code>{ $time }</code> e <code>{ $header }</code>.
how-to-sign-ed25519 = O segredo é uma chave privada Ed25519, então a assinatura é da versão <code>v1a</code>.
how-to-sign-body = Envie o JSON por POST com o cabeçalho <code>{ $header }: { $prefix }&lt;{ $encoding }&gt;</code>: o HMAC-SHA256 do corpo, com o segredo como chave.
clock-tolerance = O horário pode diferir do nosso em até { $tolerance }.
connections-unsigned = Uma conexão só aceita avisos assinados, e a sua conta está configurada sem assinaturas. { $brand } pode mudar isso.
