## An endpoint's settings

url = URL
url-hint = Enviamos cada evento para cá, em um POST com corpo JSON.
url-hint-verified = Enviamos cada evento para cá, em um POST com corpo JSON. Uma URL nova precisa antes responder a um desafio.
description-hint = Opcional. É o nome do destino nestas páginas.
forget-credentials = Remover as credenciais guardadas
forget-credentials-hint = Cabeçalhos extras, autenticação e certificado de cliente. Necessário para mudar de servidor.
events-to-receive = Eventos a receber
all-events = Todos os eventos
all-events-hint = Inclusive os tipos criados no futuro.
chosen-events = Só os que eu escolher
event-types = Tipos de evento
other-types = Outros tipos
other-types-hint = Separe com vírgulas. <code>compra.*</code> vale para todos os tipos de <code>compra</code>.
create-endpoint = Criar destino
step-choose = Diga onde, e quais eventos
step-choose-help = Dá para mudar os dois depois.
step-verify = Guarde o segredo
step-verify-help = Ele vem com o código que confere nossa assinatura.
step-test = Envie um teste
step-test-help = Veja na hora o que o seu sistema responde.
endpoint-id = Id do destino
profile = Perfil
delete-endpoint = Excluir destino
delete-endpoint-lead = As entregas pendentes são canceladas e o segredo é apagado. Para interromper por um tempo, pause.
metadata = Metadados
metadata-hint = Opcional. Um objeto JSON para as suas anotações. Ele não é enviado ao destino.
